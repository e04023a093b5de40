package snapshot_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"lineal/snapshot"
)

func TestCatTakesOnlyFiles(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.save("data", layout{"a": "1", "link": "->a"})
	for ref, says := range map[string]string{"data": "is a folder", "data:link": "is a link to a"} {
		failsWith(t, d.Cat(d.ctx, &strings.Builder{}, d.resolve(ref)), nil, says)
	}
}

func TestPagesHoldWhatAListGives(t *testing.T) {
	t.Parallel()
	d, files := newDesk(t), layout{}
	for i := range 300 {
		files[fmt.Sprint(i)] = "1"
	}
	root := d.save("data", files).Root
	var listed, paged []snapshot.Item
	for item, err := range d.again("").List(d.ctx, root, "") {
		noError(t, err)
		listed = append(listed, item)
	}
	var read func(snapshot.ID)
	read = func(id snapshot.ID) {
		items, err := d.Page(d.ctx, id)
		noError(t, err)
		for _, item := range items {
			if item.Path == "" {
				read(item.ID)
			} else {
				paged = append(paged, item)
			}
		}
	}
	if read(root.ID); len(listed) != len(files) || !slices.Equal(listed, paged) {
		t.Fatalf("listed %d entries, and the pages hold %d", len(listed), len(paged))
	}
}
