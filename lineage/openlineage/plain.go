package openlineage

import (
	"encoding/json"
	"slices"
)

// A plainReader decodes the events that producers nearly always write: known fields,
// each once and spelled exactly, with no nulls and no escapes outside facets. It gives up
// on any other, and leaves that and every error to encoding/json, which is several times
// as slow.
type plainReader struct {
	text   string
	at     int
	gaveUp bool
}

// decodePlain returns what encoding/json would, if it reports true. The text is UTF-8.
func decodePlain(text []byte) (e event, ok bool) {
	r := &plainReader{text: string(text)}
	r.object(func(key string) {
		switch key {
		case "eventType":
			e.Type = r.string()
		case "eventTime":
			e.Time = r.string()
		case "producer":
			e.Producer = r.string()
		case "schemaURL":
			e.SchemaURL = r.string()
		case "run":
			e.Run = r.run()
		case "job":
			d := r.dataset()
			e.Job, r.gaveUp = &job{d.Name, d.Facets}, r.gaveUp || d.InputFacets != nil || d.OutputFacets != nil
		case "inputs":
			e.Inputs = r.datasets()
		case "outputs":
			e.Outputs = r.datasets()
		case "dataset":
			e.Dataset = new(r.dataset())
		default:
			r.gaveUp = true
		}
	})
	if r.skipSpace(); r.gaveUp || r.at < len(r.text) {
		return event{}, false
	}
	return e, true
}

func (r *plainReader) run() *run {
	found := &run{}
	r.object(func(key string) {
		switch key {
		case "runId":
			found.ID = r.string()
		case "facets":
			found.Facets = r.facets()
		default:
			r.gaveUp = true
		}
	})
	return found
}

func (r *plainReader) dataset() (d dataset) {
	r.object(func(key string) {
		switch key {
		case "namespace":
			d.Namespace = r.string()
		case "name":
			d.Name.Name = r.string()
		case "facets":
			d.Facets = r.facets()
		case "inputFacets":
			d.InputFacets = r.facets()
		case "outputFacets":
			d.OutputFacets = r.facets()
		default:
			r.gaveUp = true
		}
	})
	return d
}

func (r *plainReader) datasets() []dataset {
	all := make([]dataset, 0, 16)
	for r.need('['); r.goesOn(len(all), ']'); {
		all = append(all, r.dataset())
	}
	return append([]dataset{}, all...)
}

// facets only finds where the object ends, and has encoding/json check and decode it.
func (r *plainReader) facets() (f facets) {
	r.need('{')
	start := r.at - 1
	for depth, quoted := 1, false; !r.gaveUp && r.at < len(r.text); r.at++ {
		switch c := r.text[r.at]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			r.at++
		case quoted:
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth == 0 {
				r.at++
				r.gaveUp = json.Unmarshal([]byte(r.text[start:r.at]), &f) != nil
				return f
			}
		}
	}
	r.gaveUp = true
	return nil
}

// object calls value with each key, to read what follows it.
func (r *plainReader) object(value func(key string)) {
	keys := make([]string, 0, 9)
	for r.need('{'); r.goesOn(len(keys), '}'); {
		key := r.string()
		r.need(':')
		keys, r.gaveUp = append(keys, key), r.gaveUp || slices.Contains(keys, key)
		value(key)
	}
}

// goesOn reports whether a list has another item after those that were read.
func (r *plainReader) goesOn(read int, end byte) bool {
	if r.take(end) {
		return false
	} else if read > 0 {
		r.need(',')
	}
	return !r.gaveUp
}

func (r *plainReader) string() string {
	if r.need('"'); !r.gaveUp {
		rest := r.text[r.at:]
		for i := 0; i < len(rest) && rest[i] >= ' ' && rest[i] != '\\'; i++ {
			if rest[i] == '"' {
				r.at += i + 1
				return rest[:i]
			}
		}
	}
	r.gaveUp = true
	return ""
}

func (r *plainReader) need(c byte) { r.gaveUp = !r.take(c) }

func (r *plainReader) take(c byte) bool {
	if r.skipSpace(); r.gaveUp || r.at >= len(r.text) || r.text[r.at] != c {
		return false
	}
	r.at++
	return true
}

func (r *plainReader) skipSpace() {
	for ; r.at < len(r.text); r.at++ {
		if c := r.text[r.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return
		}
	}
}
