package page_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"lineal/repro/audit/internal/audittest"
	"lineal/repro/audit/page"
)

// A report is written as one page.
func Example() {
	w, remove := audittest.Workspace() // it has model.bin@v1
	defer remove()
	report := audittest.Report(w)

	path := filepath.Join(w.Root(), "audit.html")
	if err := page.WriteFile(path, report, time.Now()); err != nil {
		log.Fatal(err)
	}
	html, err := os.ReadFile(path)
	fmt.Println(regexp.MustCompile(`<h1>.*</h1>`).FindString(string(html)), err)
	// Output: <h1>model.bin@v1</h1> <nil>
}
