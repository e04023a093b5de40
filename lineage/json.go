package lineage

import (
	"encoding/binary"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"lineal/snapshot"
)

// AppendJSON appends what json.Marshal gives for the result. It is several times as fast
// for the plain nodes and edges that large answers are made of.
func (r *Result) AppendJSON(b []byte) []byte {
	b = append(b, `{"nodes":[`...)
	for i, n := range r.Nodes {
		if i > 0 {
			b = append(b, ',')
		}
		b = n.appendJSON(b)
	}
	b = append(b, `],"edges":[`...)
	for i := range r.Edges {
		if i > 0 {
			b = append(b, ',')
		}
		b = r.Edges[i].appendJSON(b)
	}
	b = strconv.AppendBool(append(b, `],"truncated":`...), r.Truncated)
	if r.PastSkipped {
		b = append(b, `,"past_skipped":true`...)
	}
	if r.Incomplete {
		b = append(b, `,"incomplete":true`...)
	}
	if r.UnknownEnv {
		b = append(b, `,"unknown_env":true`...)
	}
	if r.Counts != nil {
		b = appendAny(append(b, `,"counts":`...), r.Counts)
	}
	if r.Owners != nil {
		b = appendAny(append(b, `,"owners":`...), r.Owners)
	}
	if r.Consumers != nil {
		b = appendAny(append(b, `,"consumers":`...), r.Consumers)
	}
	if r.TrainedOn != nil {
		b = appendAny(append(b, `,"trained_on":`...), r.TrainedOn)
	}
	return append(b, '}')
}

func appendAny(b []byte, value any) []byte {
	data, _ := json.Marshal(value)
	return append(b, data...)
}

// appendID writes hex, eight digits at a time.
func appendID(b []byte, id *snapshot.ID) []byte {
	const ones = 0x0101010101010101
	b = slices.Grow(b, 2*len(id))
	digits := (*[2 * len(id)]byte)(b[len(b):cap(b)])
	for i := 0; i < len(id); i += 4 {
		x := uint64(binary.LittleEndian.Uint32(id[i:]))
		x = (x | x<<16) & 0x0000ffff0000ffff
		x = (x | x<<8) & 0x00ff00ff00ff00ff
		x = (x>>4 | x<<8) & (0x0f * ones)
		letters := (x + 6*ones) >> 4 & ones
		binary.LittleEndian.PutUint64(digits[2*i:], x+'0'*ones+letters*('a'-'0'-10))
	}
	return b[:len(b)+len(digits)]
}

// verbatim has the bytes that json.Marshal leaves as they are.
var verbatim = func() (is [256]bool) {
	for c := byte(' '); c <= '~'; c++ {
		is[c] = strings.IndexByte(`"\<>&`, c) < 0
	}
	return is
}()

func appendText(b []byte, key, text string) []byte {
	b = append(b, key...)
	for i := range len(text) {
		if !verbatim[text[i]] {
			return appendAny(b, text)
		}
	}
	return append(append(append(b, '"'), text...), '"')
}

func (n *Node) appendJSON(b []byte) []byte {
	if n.Version != "" || n.Column != "" || n.Row != "" || !n.Time.IsZero() || n.Run != "" || n.Status != "" || n.Expired || n.Replay ||
		len(n.Tags)+len(n.Members)+len(n.Aliases)+len(n.Owners) > 0 {
		return appendAny(b, n)
	}
	b = appendID(append(b, `{"id":"`...), &n.ID)
	b = appendText(appendText(appendText(b, `","kind":`, n.Kind), `,"name":`, n.Name), `,"namespace":`, n.Namespace)
	if b = strconv.AppendInt(append(b, `,"version":"","column":"","row":"","depth":`...), int64(n.Depth), 10); n.More {
		b = append(b, `,"more":true`...)
	}
	return append(b, '}')
}

func (e *Edge) appendJSON(b []byte) []byte {
	if e.FirstSeen.IsZero() || e.LastSeen.IsZero() || e.Count == 0 || e.Transformation != "" || e.Past || e.ByTime || e.Uncertain {
		return appendAny(b, e)
	}
	b = appendID(append(b, `{"from":"`...), &e.From)
	b = appendID(append(b, `","to":"`...), &e.To)
	b = append(appendText(b, `","evidence":`, string(e.Evidence)), `,"first_seen":"`...)
	start := len(b)
	b = e.FirstSeen.AppendFormat(b, time.RFC3339Nano)
	first := b[start:]
	if b = append(b, `","last_seen":"`...); e.LastSeen.Equal(e.FirstSeen) {
		b = append(b, first...)
	} else {
		b = e.LastSeen.AppendFormat(b, time.RFC3339Nano)
	}
	return append(strconv.AppendInt(append(b, `","count":`...), int64(e.Count), 10), '}')
}
