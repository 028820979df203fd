package translate

import (
	"regexp"
	"strings"
)

// encoding reads a charset, unless that is UTF-8.
func (s *scope) encoding(key string) {
	if name := s.text(key, "UTF-8"); !isUTF8(name) {
		s.Set("encoding", standardCharset(name))
	}
}

func isUTF8(charset string) bool {
	return strings.EqualFold(charset, "UTF-8") || strings.EqualFold(charset, "UTF8")
}

// javaCharsets holds Java's own names, each with the standard name of the same charset or of one that contains it.
var javaCharsets = map[*regexp.Regexp]string{
	regexp.MustCompile(`(?i)^(?:ISO)?_?8859[_-](\d+)$`):    "ISO-8859-$1",
	regexp.MustCompile(`(?i)^Cp(125\d)$`):                  "windows-$1",
	regexp.MustCompile(`(?i)^(?:GB2312|EUC_CN|MS936)$`):    "GBK",
	regexp.MustCompile(`(?i)^(?:SJIS|MS932|windows-31j)$`): "Shift_JIS",
	regexp.MustCompile(`(?i)^EUC_(JP|KR)$`):                "EUC-$1",
	regexp.MustCompile(`(?i)^ASCII$`):                      "US-ASCII",
}

func standardCharset(java string) string {
	for name, standard := range javaCharsets {
		if name.MatchString(java) {
			return name.ReplaceAllString(java, standard)
		}
	}
	return java
}
