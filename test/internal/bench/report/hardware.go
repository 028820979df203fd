package report

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
)

// Hardware describes a Linux machine in one sentence.
func Hardware() string {
	kib, _ := strconv.ParseFloat(find("/proc/meminfo", `MemTotal:\s*(\d+)`), 64)
	return fmt.Sprintf("%d cores of %s, %.0f GiB of memory, Linux %s; load average %s at the start.",
		runtime.NumCPU(), cmp.Or(find("/proc/cpuinfo", `model name\s*: (.*)`), runtime.GOARCH), kib/(1<<20),
		find("/proc/sys/kernel/osrelease", `(\d+\.\d+)`), find("/proc/loadavg", `(\S+)`))
}

// find returns the pattern's first group, or nothing if the kernel does not tell.
func find(file, pattern string) string {
	text, _ := os.ReadFile(file)
	if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}
