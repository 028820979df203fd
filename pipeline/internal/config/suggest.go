package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxChoices bounds the names that a suggestion compares or lists.
const maxChoices = 200

// closestName returns the name that was probably meant, or "".
func closestName(typed string, names []string) (best string) {
	if len(typed) > maxNameBytes || len(names) > maxChoices {
		return ""
	}
	typed = strings.ToLower(typed)
	least := max(2, len(typed)/3) + 1
	for _, name := range names {
		if len(name) > maxNameBytes {
			continue
		}
		lower := strings.ToLower(name)
		distance := levenshtein.ComputeDistance(typed, lower)
		if len(typed) > 3 && len(lower) > 3 && (strings.Contains(lower, typed) || strings.Contains(typed, lower)) {
			distance = min(distance, 2)
		}
		if distance < least && distance < max(len(typed), 2) {
			best = name
			least = distance
		}
	}
	return best
}

// Suggest ends a message about a name that is not among names.
func Suggest(typed string, names []string) string {
	switch best := closestName(typed, names); {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(names) == 0:
		return "there are none"
	case len(names) > maxChoices:
		return fmt.Sprintf("choose one of the %d that there are", len(names))
	}
	return "choose from " + strings.Join(slices.Sorted(slices.Values(names)), ", ")
}
