package main

import (
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"sync"
	"time"
)

// writeMan writes all the help as one page of roff.
func writeMan(w io.Writer) {
	fmt.Fprintf(w, ".TH LINEAL 1 %s \"lineal %s\" \"User Commands\"\n.nh\n.ad l\n", commitDate(), roff(thisBuild().Version))
	fmt.Fprintf(w, ".SH NAME\nlineal \\- %s\n.SH SYNOPSIS\n.B lineal\nCOMMAND [ARGUMENTS] [FLAGS]\n.SH DESCRIPTION\n", purpose)
	manText(w, `lineal stores versions of files and folders in a folder or an S3 bucket, records the runs
that read and write them, and can replay any run or trace any model back to its data.
To see it at work: lineal demo.

Commands work from any folder in a workspace. Flags work before or after arguments, and
these work with every command, but for the last, which stands alone.`)
	manRows(w, flagRows(append(commonFlags(), versionFlag())))
	for _, g := range commands() {
		fmt.Fprintf(w, ".SH \"COMMANDS: %s\"\n", strings.ToUpper(g.title))
		for _, c := range g.commands {
			fmt.Fprintf(w, ".SS \"%s\"\n", roff(c.usage()))
			manText(w, strings.TrimSpace(sentence(c.summary)+"\n"+c.details))
			manRows(w, flagRows(c.flags))
			fmt.Fprintf(w, ".PP\nExample:\n.RS 2\n.nf\n%s\n.fi\n.RE\n", roff(c.example))
		}
	}
	for _, t := range topics() {
		fmt.Fprintf(w, ".SH %s\n", strings.ToUpper(t.name))
		manText(w, t.before)
		manRows(w, t.rows)
		fmt.Fprint(w, ".PP\n")
		manText(w, t.after)
	}
}

// commitDate is the page's, so that one commit always gives the same page.
func commitDate() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if t, err := time.Parse(time.RFC3339, s.Value); s.Key == "vcs.time" && err == nil {
				return t.UTC().Format(time.DateOnly)
			}
		}
	}
	return `""`
}

func manText(w io.Writer, text string) {
	for i, paragraph := range strings.Split(text, "\n\n") {
		if i > 0 {
			fmt.Fprintln(w, ".PP")
		}
		length := 0
		for j, word := range each(strings.Fields(paragraph), roff) {
			gap := " "[:min(j, 1)]
			if length += 1 + len(word); length > 78 && j > 0 {
				gap, length = "\n", len(word)
			}
			fmt.Fprint(w, gap, word)
		}
		fmt.Fprintln(w)
	}
}

func manRows(w io.Writer, rows [][2]string) {
	for _, row := range rows {
		fmt.Fprintf(w, ".TP\n\\fB%s\\fR\n", roff(row[0]))
		manText(w, row[1])
	}
}

// roff keeps text from being read as a request, and keeps what may be typed in ASCII.
func roff(text string) string {
	return roffEscapes().Replace("\n" + text)[1:]
}

var roffEscapes = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, "\n.", "\n\\&.")
})
