package lineage

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Span is a length of time as people write it.
type Span time.Duration

const day = 24 * time.Hour

// ParseSpan reads a duration such as 90m or 24h, or a number of days or weeks.
func ParseSpan(text string) (time.Duration, bool) {
	age, err := time.ParseDuration(text)
	for suffix, unit := range map[string]time.Duration{"d": day, "w": 7 * day} {
		if number, ok := strings.CutSuffix(text, suffix); ok {
			var n uint64
			n, err = strconv.ParseUint(number, 10, 16)
			if age = time.Duration(n) * unit; age/unit != time.Duration(n) {
				age = -1
			}
		}
	}
	return age, err == nil && age >= 0
}

func (s Span) String() string {
	switch d := time.Duration(s); {
	case d%day == 0:
		return fmt.Sprintf("%dd", d/day)
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d%time.Minute == 0:
		return fmt.Sprintf("%dm", d/time.Minute)
	default:
		return d.String()
	}
}
