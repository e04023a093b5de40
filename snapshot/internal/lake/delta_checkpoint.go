package lake

import "github.com/parquet-go/parquet-go"

// checkpointActions visits the rows of a Parquet checkpoint or sidecar. Writers differ
// in which columns they have and in how they name the insides of lists and maps, so
// each value is placed by the start of its column's path.
func checkpointActions(data []byte, visit func(*action) error) error {
	return parquetRows(data, func(row parquet.Row, columns [][]string) error {
		var a action
		var keys []string
		for _, v := range row {
			path := columns[v.Column()]
			if len(path) < 2 {
				continue
			}
			// The keys of a map all come before its values, which may be null.
			if into := a.mapAt(path); into != nil && path[len(path)-1] == "key" {
				if v.RepetitionLevel() == 0 {
					keys = nil
				}
				keys = append(keys, v.String())
			} else if into != nil && len(keys) > 0 {
				if !v.IsNull() {
					into(keys[0], v.String())
				}
				keys = keys[1:]
			} else if !v.IsNull() {
				a.set(path, v)
			}
		}
		return visit(&a)
	})
}

func made[T any](p **T) *T {
	if *p == nil {
		*p = new(T)
	}
	return *p
}

func put(m *map[string]string, key, value string) {
	if *m == nil {
		*m = map[string]string{}
	}
	(*m)[key] = value
}

// mapAt returns a way to add to the map that a column belongs to, if it is of use.
func (a *action) mapAt(path []string) func(key, value string) {
	switch [2]string(path) {
	case [2]string{"add", "partitionValues"}:
		return func(key, value string) { put(&made(&a.Add).PartitionValues, key, value) }
	case [2]string{"metaData", "configuration"}:
		return func(key, value string) { put(&made(&a.MetaData).Configuration, key, value) }
	}
	return nil
}

func (a *action) set(path []string, v parquet.Value) {
	field, last := path[1], path[len(path)-1]
	switch path[0] {
	case "add":
		made(&a.Add).set(field, last, v)
	case "sidecar":
		made(&a.Sidecar).set(field, last, v)
	case "protocol":
		switch p := made(&a.Protocol); field {
		case "minReaderVersion":
			p.MinReaderVersion = v.Int64()
		case "minWriterVersion":
			p.MinWriterVersion = v.Int64()
		case "readerFeatures":
			p.ReaderFeatures = append(p.ReaderFeatures, v.String())
		case "writerFeatures":
			p.WriterFeatures = append(p.WriterFeatures, v.String())
		}
	case "metaData":
		switch m := made(&a.MetaData); {
		case field == "id":
			m.ID = v.String()
		case field == "schemaString":
			m.SchemaString = v.String()
		case field == "partitionColumns":
			m.PartitionColumns = append(m.PartitionColumns, v.String())
		case field == "format" && last == "provider":
			m.Format.Provider = v.String()
		}
	}
}

func (f *fileAction) set(field, last string, v parquet.Value) {
	switch field {
	case "path":
		f.Path = v.String()
	case "size":
		f.Size = v.Int64()
	case "sizeInBytes":
		f.SizeInBytes = v.Int64()
	case "deletionVector":
		switch vector := &f.DeletionVector; last {
		case "storageType":
			vector.StorageType = v.String()
		case "pathOrInlineDv":
			vector.PathOrInlineDv = v.String()
		case "offset":
			vector.Offset = v.Int64()
		case "sizeInBytes":
			vector.SizeInBytes = v.Int64()
		}
	}
}
