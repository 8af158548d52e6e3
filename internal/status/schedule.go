package status

import (
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a schedule's zone need not be installed

	cron "github.com/netresearch/go-cron"
)

var (
	intervalForm = regexp.MustCompile(`^(\d{1,7}) ?([SMH])[A-Z]*$`)
	units        = map[string]time.Duration{"S": time.Second, "M": time.Minute, "H": time.Hour}
	lastWeekday  = regexp.MustCompile(`(\d|[A-Z]{3})L\b`)
	loneLast     = regexp.MustCompile(`(^|,)L\b`)
	cronParser   = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.DomL | cron.DowLast | cron.DowOrDom)
)

// schedule returns the first scheduled time after a given one.
type schedule func(after time.Time) time.Time

func intervalOf(text string) (interval time.Duration, found bool) {
	match := intervalForm.FindStringSubmatch(strings.ToUpper(oneLine(text)))
	if match == nil {
		return 0, false
	}
	count, _ := strconv.Atoi(match[1]) // the pattern admits seven digits at most
	return time.Duration(count) * units[match[2]], true
}

func isSameSchedule(a, b string) bool {
	first, isInterval := intervalOf(a)
	second, _ := intervalOf(b)
	return isInterval && first == second || strings.EqualFold(oneLine(a), oneLine(b))
}

// parseSchedule returns nil for a schedule that it cannot follow.
func parseSchedule(text string) schedule {
	if interval, found := intervalOf(text); found {
		return func(after time.Time) time.Time { return after.Add(interval) }
	}
	const weekday, zoneField = 6, 7
	fields := strings.Fields(strings.ToUpper(text))
	if len(fields) != zoneField+1 || fields[0] != "USING" || fields[1] != "CRON" {
		return nil
	}
	zone, err := time.UTC, error(nil)
	if fields[zoneField] != "UTC" {
		if zone, err = time.LoadLocation(strings.Fields(text)[zoneField]); err != nil {
			return nil
		}
	}
	// 5L is a month's last Friday, and L alone is Saturday.
	fields[weekday] = loneLast.ReplaceAllString(lastWeekday.ReplaceAllString(fields[weekday], "$1#L"), "${1}6")
	times, err := cronParser.Parse("CRON_TZ=" + zone.String() + " " + strings.Join(fields[2:zoneField], " "))
	if err != nil || times.Next(time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil
	}
	return func(after time.Time) time.Time { return times.Next(after).UTC() }
}
