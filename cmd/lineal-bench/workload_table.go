package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	tableFile    = "orders.csv"
	tableHeader  = "id,created_at,customer_id,country,channel,sku,quantity,unit_price,status,score,comment\n"
	statusColumn = 8
)

// A value is repeated to make it more likely.
var (
	countries = strings.Fields("US US US US DE DE GB GB FR IN IN BR JP CA AU ES IT MX NL SE")
	channels  = strings.Fields("web web web ios ios android android store partner")
	statuses  = strings.Fields("delivered delivered delivered delivered shipped paid returned cancelled")
	words     = strings.Fields(`fast slow late early delivery package box damaged great good poor quality price size
		colour fits small large would buy again not as described gift left at door call before
		refund requested thanks very happy with the item missing part works well easy to use`)
)

// orders makes the rows of the table.
type orders struct {
	rng      random
	comments []string
	line     []byte
}

func newOrders(rng random) *orders {
	o := &orders{rng: rng, comments: make([]string, 1<<16)}
	for i := range o.comments {
		comment := make([]string, 2+rng.IntN(8))
		for j := range comment {
			comment[j] = rng.pick(words)
		}
		o.comments[i] = strings.Join(comment, " ")
	}
	return o
}

// skewed returns a number below n. A higher power favours low numbers more.
func (o *orders) skewed(n float64, power int) int {
	x := o.rng.Float64()
	for range power {
		n *= x
	}
	return int(n)
}

// row returns a line that is valid until the next call.
func (o *orders) row(id int64) []byte {
	rng := o.rng
	created := time.Unix(1_700_000_000+id*7+rng.Int64N(7), 0).UTC().Format(time.RFC3339)
	sku, comment := o.skewed(20_000, 3), ""
	if rng.Float64() < 0.6 {
		comment = rng.pick(o.comments)
	}
	o.line = fmt.Appendf(o.line[:0], "%d,%s,C%06d,%s,%s,SKU-%05d,%d,%d.99,%s,0.%04d,%s\n",
		id, created, o.skewed(500_000, 2), rng.pick(countries), rng.pick(channels),
		sku, 1+o.skewed(9, 4), sku*37%400, rng.pick(statuses), rng.IntN(10_000), comment)
	return o.line
}

// makeTable writes one CSV file of 256 MiB.
func makeTable(dir string, scale float64) error {
	rows := newOrders(newRandom(5))
	return writeFile(filepath.Join(dir, tableFile), func(out *bufio.Writer) error {
		left := max(kib, int64(256*mib*scale))
		for id, line := int64(1), []byte(tableHeader); left > 0; id++ {
			if _, err := out.Write(line); err != nil {
				return err
			}
			left -= int64(len(line))
			line = rows.row(id)
		}
		return nil
	})
}

// editTable changes the status of 100 scattered rows and appends 1% more.
func editTable(dir string, _ float64) error {
	rng := newRandom(6)
	return rewriteFile(filepath.Join(dir, tableFile), func(out *bufio.Writer, old *os.File) error {
		count, err := countRows(old)
		if err != nil {
			return err
		}
		changed := rng.sample(count, 100)
		lines := bufio.NewScanner(old)
		// A failed write to out shows when it is flushed.
		for index := int64(-1); lines.Scan(); index++ {
			line := lines.Bytes()
			if len(changed) > 0 && changed[0] == index {
				fields := bytes.Split(line, []byte(","))
				fields[statusColumn] = []byte("refunded")
				line, changed = bytes.Join(fields, []byte(",")), changed[1:]
			}
			_, _ = out.Write(line)
			_ = out.WriteByte('\n')
		}
		rows := newOrders(rng)
		for added := range max(1, count/100) {
			_, _ = out.Write(rows.row(count + 1 + added))
		}
		return lines.Err()
	})
}

// countRows leaves the file at its start.
func countRows(file *os.File) (int64, error) {
	count := int64(-1)
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		count++
	}
	if err := lines.Err(); err != nil {
		return 0, err
	}
	_, err := file.Seek(0, io.SeekStart)
	return count, err
}
