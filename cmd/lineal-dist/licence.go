package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const mozilla = "MPL-2.0"

// allowed lists the licences that lineal may carry, each with a phrase that marks its
// text. The phrases are matched against lower-case words with single spaces between.
var allowed = map[string]*regexp.Regexp{
	"Apache-2.0":   regexp.MustCompile(`apache license version 2 0`),
	"BSD-2-Clause": regexp.MustCompile(bsdClause + `this software is provided`),
	"BSD-3-Clause": regexp.MustCompile(bsdClause + `.{0,160} endorse or promote products derived from this software`),
	"CC0-1.0":      regexp.MustCompile(`cc0 1 0 universal`),
	"ISC":          regexp.MustCompile(`distribute this software for any purpose with or without fee is hereby granted provided that`),
	"MIT":          regexp.MustCompile(`permission is hereby granted free of charge to any person obtaining a copy of this software .{0,80}without restriction`),
	mozilla:        regexp.MustCompile(`mozilla public license version 2 0`),
}

const bsdClause = `other materials provided with the distribution `

// refused marks terms that are found in one file with an allowed licence. The titles of
// the GNU licences have their dates, since the Mozilla licence names them too.
var refused = regexp.MustCompile(`general public license version [0-9 ]+ (june|february|november) [0-9]{4}|` +
	`under the terms of the gnu|commons clause|business source license|server side public license|` +
	`all advertising materials|good not evil|non ?commercial (use|purposes) only`)

var notWord = regexp.MustCompile(`[^a-z0-9]+`)

// identify returns the SPDX names of the licences in a text.
func identify(text []byte) ([]string, error) {
	words := notWord.ReplaceAllString(strings.ToLower(string(text)), " ")
	if terms := refused.FindString(words); terms != "" {
		return nil, fmt.Errorf("its terms are not allowed: %q", terms)
	}
	var names []string
	for name, phrase := range allowed {
		if phrase.MatchString(words) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil, errors.New("it is none of the allowed licences")
	}
	slices.Sort(names)
	return names, nil
}

// licenceExpression returns, in SPDX's form, every licence that covers some of the program.
func licenceExpression(components []component) string {
	names := []string{ownLicence}
	for _, c := range components {
		names = append(names, c.licences...)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " AND ")
}
