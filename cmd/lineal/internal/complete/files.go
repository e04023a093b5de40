package complete

import (
	"os"
	"path/filepath"
	"strings"
)

// Files returns the files and folders whose paths begin with word.
func Files(word string) []Candidate { return onDisk(word, true) }

// Folders is Files for folders alone.
func Folders(word string) []Candidate { return onDisk(word, false) }

func onDisk(word string, files bool) (all []Candidate) {
	dir, start := filepath.Split(word)
	folder, err := os.Open(dir + ".")
	if err != nil {
		return nil
	}
	defer folder.Close()
	for {
		entries, err := folder.ReadDir(1024)
		if err != nil {
			return all
		}
		for _, e := range entries {
			if !strings.HasPrefix(e.Name(), start) || start == "" && e.Name()[0] == '.' {
				continue
			}
			if info, err := os.Stat(dir + e.Name()); err == nil && info.IsDir() {
				all = append(all, Candidate{Word: dir + e.Name() + "/", Open: true})
			} else if files {
				all = append(all, Candidate{Word: dir + e.Name()})
			}
			if len(all) == most {
				return cutShort(all, word)
			}
		}
	}
}

// cutShort adds the word itself to a list that is not whole, so that the shell does not fill in
// a beginning that only those listed share.
func cutShort(all []Candidate, word string) []Candidate {
	return append(all, Candidate{Word: word, Open: true})
}
