package disk

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// mixedFolder has every kind of entry, and more names than one read returns.
func mixedFolder(t *testing.T) (*Dir, []Name) {
	d, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { d.Close() })
	names := []Name{{"...", Folder}, {"link", Link}, {"pipe", Other}}
	err = errors.Join(d.Mkdir("..."), d.Symlink("...", "link"), unix.Mkfifo(d.Path("pipe"), 0o666))
	for i := range 253 {
		names = append(names, Name{fmt.Sprintf("z%02x%s", i, strings.Repeat("\xff", i)), Regular})
		err = errors.Join(err, os.WriteFile(d.Path(names[len(names)-1].Name), nil, 0o666))
	}
	if err != nil {
		t.Fatal(err)
	}
	return d, names
}

func TestListGivesEveryEntryInOrder(t *testing.T) {
	d, want := mixedFolder(t)
	if got, err := d.List(); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestListLooksUpTypesThatTheFolderLacks(t *testing.T) {
	d, want := mixedFolder(t)
	var records []byte
	for _, n := range append(slices.Clone(want), Name{Name: "gone"}, Name{Name: ".."}) {
		record := append(append(make([]byte, nameAt), n.Name...), 0)
		binary.NativeEndian.PutUint16(record[lengthAt:], uint16(len(record)))
		records = append(records, record...)
	}
	if got, err := d.appendNames(nil, records); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}
