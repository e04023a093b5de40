package scalar

// An Instant is a time since 1970 in UTC.
type Instant struct {
	Seconds, Nanos int64
}

// Time reads a date such as 2024-01-31, or a date and time as in ISO 8601 or SQL. A
// time with no zone is taken as UTC.
func Time(text []byte) (at Instant, onlyDate, ok bool) {
	if len(text) < len("2006-01-02") || text[4] != '-' || text[7] != '-' {
		return at, false, false
	}
	century, year, month, day := pair(text), pair(text[2:]), pair(text[5:]), pair(text[8:])
	if century > 99 || year > 99 || month < 1 || month > 12 || day < 1 {
		return at, false, false
	}
	year += 100 * century
	first := daysTo(year, month)
	if day > 28 && first+day > daysTo(year+month/12, month%12+1) {
		return at, false, false
	}
	at.Seconds = (first + day - 1) * 86400
	if text = text[10:]; len(text) == 0 {
		return at, true, true
	}
	if len(text) < len("T15:04") || text[0] != 'T' && text[0] != ' ' || text[3] != ':' {
		return at, false, false
	}
	hour, minute, second := pair(text[1:]), pair(text[4:]), int64(0)
	if text = text[6:]; len(text) >= 3 && text[0] == ':' {
		if second, text = pair(text[1:]), text[3:]; len(text) > 1 && text[0] == '.' {
			text = text[1:]
			for unit := int64(1e8); unit > 0 && len(text) > 0 && isDigit(text[0]); unit /= 10 {
				at.Nanos, text = at.Nanos+unit*int64(text[0]-'0'), text[1:]
			}
		}
	}
	offset, ok := zone(text)
	at.Seconds += hour*3600 + minute*60 + second - offset
	return at, false, ok && hour < 24 && minute < 60 && second < 60
}

// pair reads two digits, and gives more than 99 for anything else.
func pair(text []byte) int64 {
	if !isDigit(text[0]) || !isDigit(text[1]) {
		return 100
	}
	return int64(text[0]-'0')*10 + int64(text[1]-'0')
}

// daysTo counts the days from 1970 to the first of a month. Its years begin in
// March, so that a leap day is the last, and 400 years early, so that none is negative.
func daysTo(year, month int64) int64 {
	y, m := uint64(year+400), uint64(month+9)%12
	if month <= 2 {
		y--
	}
	const to1970 = 719468 + 146097
	return int64(y*365+y/4-y/100+y/400+(153*m+2)/5) - to1970
}

func zone(text []byte) (seconds int64, ok bool) {
	if len(text) == 0 || string(text) == "Z" || string(text) == " UTC" {
		return 0, true
	}
	if len(text) < 3 || text[0] != '+' && text[0] != '-' {
		return 0, false
	}
	hours, minutes := pair(text[1:]), int64(0)
	switch rest := text[3:]; {
	case len(rest) == 2, len(rest) == 3 && rest[0] == ':':
		minutes = pair(rest[len(rest)-2:])
	case len(rest) > 0:
		return 0, false
	}
	if seconds = hours*3600 + minutes*60; text[0] == '-' {
		seconds = -seconds
	}
	return seconds, hours < 24 && minutes < 60
}
