package env

import (
	"cmp"
	"path/filepath"
	"strings"
	"unicode"
)

// readImage names the container image, from variables and the files under root.
// Docker and Kubernetes tell a process nothing, so there it takes LINEAL_IMAGE.
func readImage(root string, vars []string) string {
	get := launch{env: vars}.getenv
	image := cmp.Or(
		get("LINEAL_IMAGE"),
		apptainerImage(root, cmp.Or(get("APPTAINER_CONTAINER"), get("SINGULARITY_CONTAINER"))),
		field(readText(filepath.Join(root, "run/.containerenv")), "=", "image"),
		get("CI_JOB_IMAGE"), get("CODEBUILD_BUILD_IMAGE"), get("JUPYTER_IMAGE_SPEC"), get("JUPYTER_IMAGE"),
		nvidiaImage(get),
	)
	if checkLength(image) != nil || strings.ContainsFunc(image, unicode.IsControl) {
		return ""
	}
	return strings.TrimPrefix(image, "docker://")
}

// apptainerImage prefers the image that the file was converted from, unless
// its definition has sections, which add to that.
func apptainerImage(root, file string) string {
	if file == "" {
		return ""
	}
	definition := readText(filepath.Join(root, ".singularity.d/Singularity"))
	get := func(lower, upper string) string {
		return cmp.Or(field(definition, ":", lower), field(definition, ":", upper))
	}
	if from := get("from", "From"); from != "" && get("bootstrap", "Bootstrap") == "docker" && !strings.Contains(definition, "%") {
		return from
	}
	return filepath.Base(file) + " (Apptainer)"
}

// nvidiaImage knows the framework images of NVIDIA's catalogue by their release.
func nvidiaImage(get func(string) string) string {
	for _, framework := range []string{"PYTORCH", "TENSORFLOW", "TRITON_SERVER", "TENSORRT"} {
		if release := get("NVIDIA_" + framework + "_VERSION"); release != "" {
			return "nvidia/" + strings.ToLower(strings.ReplaceAll(framework, "_", "")) + ":" + release + " (NGC)"
		}
	}
	return ""
}
