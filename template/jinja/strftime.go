package jinja

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

var (
	timeDirective = regexp.MustCompile(`(?s)^%([-_0^]*)[EO]?(.)`)

	// timeLayouts are the directives that print text, as Go's layouts. The time is naive, as that
	// of Python's datetime.now() is, so it has no zone.
	timeLayouts = map[string]string{
		"a": "Mon", "A": "Monday", "b": "Jan", "h": "Jan", "B": "January", "p": "PM", "P": "pm",
		"c": time.ANSIC, "D": "01/02/06", "x": "01/02/06", "F": time.DateOnly,
		"T": time.TimeOnly, "X": time.TimeOnly, "R": "15:04", "r": "03:04:05 PM",
		"n": "\n", "t": "\t", "%": "%", "z": "", "Z": "",
	}
)

// strftime writes the time as the GNU C library does in the C locale.
func (r *render) strftime(format string) {
	for {
		at := strings.IndexByte(format, '%')
		if at < 0 || at == len(format)-1 {
			r.write(format)
			return
		}
		directive := timeDirective.FindStringSubmatch(format[at:])
		r.spend(fieldSteps + len(directive[0]))
		r.write(format[:at])
		r.write(formatTime(r.now, directive[0], directive[1], directive[2]))
		format = format[at+len(directive[0]):]
	}
}

func formatTime(t time.Time, directive, flags, letter string) string {
	if layout, ok := timeLayouts[letter]; ok {
		return choose(strings.Contains(flags, "^"), strings.ToUpper(t.Format(layout)), t.Format(layout))
	}
	field, ok := timeNumbers(t)[letter]
	switch {
	case !ok:
		return directive
	case strings.Contains(flags, "-"):
		return fmt.Sprint(field.n)
	case strings.Contains(flags, "_") || strings.Contains("ekl", letter) && !strings.Contains(flags, "0"):
		return fmt.Sprintf("%*d", field.width, field.n)
	}
	return fmt.Sprintf("%0*d", field.width, field.n)
}

type timeNumber struct{ n, width int }

func timeNumbers(t time.Time) map[string]timeNumber {
	isoYear, isoWeek := t.ISOWeek()
	hour12, sinceSunday := (t.Hour()+11)%12+1, int(t.Weekday())
	sinceMonday := (sinceSunday + 6) % 7
	return map[string]timeNumber{
		"Y": {t.Year(), 1}, "y": {t.Year() % 100, 2}, "C": {t.Year() / 100, 2}, "G": {isoYear, 1}, "g": {isoYear % 100, 2},
		"m": {int(t.Month()), 2}, "d": {t.Day(), 2}, "e": {t.Day(), 2}, "j": {t.YearDay(), 3},
		"H": {t.Hour(), 2}, "k": {t.Hour(), 2}, "I": {hour12, 2}, "l": {hour12, 2},
		"M": {t.Minute(), 2}, "S": {t.Second(), 2}, "f": {t.Nanosecond() / 1000, 6}, "s": {int(t.Unix()), 1},
		"w": {sinceSunday, 1}, "u": {sinceMonday + 1, 1}, "V": {isoWeek, 2},
		"U": {(t.YearDay() + 6 - sinceSunday) / 7, 2}, "W": {(t.YearDay() + 6 - sinceMonday) / 7, 2},
	}
}
