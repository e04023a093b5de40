package env

import (
	"errors"
	"fmt"
	"strings"
)

// Formats lists what [Environment.Export] writes.
func Formats() []string { return []string{"requirements", "conda", "dockerfile"} }

// Export writes e in a form that other tools build: a requirements.txt, an
// explicit conda list or a Dockerfile. The notes say what the text leaves out.
func (e Environment) Export(format string) (text string, notes []string, err error) {
	r := e.recipe(e.System, e.Architecture)
	switch format {
	case "requirements":
		return r.exportRequirements()
	case "conda":
		return r.exportConda()
	case "dockerfile":
		return e.dockerfile()
	}
	return "", nil, fmt.Errorf("there is no format %q; there are %s", format, strings.Join(Formats(), ", "))
}

func (r recipe) exportRequirements() (text string, notes []string, err error) {
	if r.python == (Interpreter{}) {
		return "", nil, errors.New("the environment has no Python")
	}
	if full, _ := r.python.release(); full != "" {
		text = "# For Python " + full + ". Install with: pip install --no-deps -r FILE\n"
	}
	if notes = r.pipNotes; len(r.conda) > 0 {
		notes = append(notes, fmt.Sprintf("This leaves out %s; see the conda format.", count(len(r.conda), "conda package")))
	}
	return text + requirements(r.pip), notes, nil
}

func (r recipe) exportConda() (text string, notes []string, err error) {
	if len(r.conda) == 0 {
		return "", nil, errors.New("the environment has no conda packages that can be fetched")
	}
	text = "# Install with: micromamba create --prefix FOLDER --file FILE\n"
	for _, p := range r.conda {
		if _, platform := p.channel(); platform != "noarch" {
			text += "# platform: " + platform + "\n"
			break
		}
	}
	if notes = r.condaNotes; len(r.pip) > 0 {
		notes = append(notes, fmt.Sprintf("This leaves out %s; see the requirements format.", count(len(r.pip), "pip package")))
	}
	return text + r.condaList(), notes, nil
}
