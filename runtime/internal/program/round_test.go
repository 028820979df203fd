package program

import (
	"bytes"
	"slices"
	"testing"
)

// Each line is the digit for how many answers it gets, and a letter to tell it from the others.
func answerAll(lines [][]byte) (answers [][]byte) {
	for _, line := range lines {
		for range line[0] {
			answers = append(answers, line)
		}
	}
	return answers
}

func TestTwoOrdersExposeEveryMiscountThatAddsUp(t *testing.T) {
	var try func(lines [][]byte, n, left int)
	try = func(lines [][]byte, n, left int) {
		if len(lines) < n {
			for count := range left + 1 {
				try(append(lines, []byte{byte(count), byte('a' + len(lines))}), n, left-count)
			}
		} else if left == 0 {
			answers := answerAll(lines)
			agree := slices.EqualFunc(reorder(answers), answerAll(reorder(lines)), bytes.Equal)
			if right := slices.EqualFunc(answers, lines, bytes.Equal); agree && !right && !alike(answers) || right && !agree {
				t.Fatalf("the runs agree: %v, for %v", agree, lines)
			}
		}
	}
	for n := minRound; n <= 9; n++ {
		try(nil, n, n)
	}
}

// alike reports whether one line gave all the answers, the same each time, which no order can show.
func alike(answers [][]byte) bool {
	return len(slices.CompactFunc(slices.Clone(answers), bytes.Equal)) == 1
}
