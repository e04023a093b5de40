package cyclonedx_test

import (
	"encoding/json"
	"fmt"
	"log"
	"time"

	"lineal/repro/audit/cyclonedx"
	"lineal/repro/audit/internal/audittest"
)

// A report is turned into a bill of materials.
func Example() {
	w, remove := audittest.Workspace() // it has model.bin@v1
	defer remove()
	report := audittest.Report(w)

	data, err := json.Marshal(cyclonedx.Of(report, time.Now()))
	if err != nil {
		log.Fatal(err)
	}
	var bill struct {
		SpecVersion string
		Metadata    struct{ Component struct{ Type, Name string } }
	}
	err = json.Unmarshal(data, &bill)
	fmt.Println(bill.SpecVersion, bill.Metadata.Component, err)
	// Output: 1.6 {machine-learning-model model.bin} <nil>
}
