package released

import (
	"encoding/json"
	"testing"
)

func TestAnswersMayOnlyGrow(t *testing.T) {
	for _, c := range []struct {
		recorded, now string
		kept          bool
	}{
		{`{"a":[{"b":1}]}`, `{"a":[{"b":1,"c":2}],"d":3}`, true},
		{`{"a":[{"b":1}]}`, `{"a":[{"b":2}]}`, false},
		{`{"a":[{"b":1}]}`, `{"a":[{"c":1}]}`, false},
		{`{"a":[1]}`, `{"a":[1,2]}`, false},
		{`{"a":[1,2]}`, `{"a":[2,1]}`, false},
		{`{"a":[]}`, `{"a":null}`, false},
		{`{"a":{}}`, `{"a":[]}`, false},
		{`{"a":"1"}`, `{"a":{"b":1}}`, false},
		{`{"error":"old words"}`, `{"error":"new words"}`, true},
		{`{"error":"old words"}`, `{}`, false},
		{`{"replay":true}`, `{"replay":false}`, false},
		{`{"gaps":[{"kind":"x"}]}`, `{"gaps":[{"kind":"y"},{"kind":"x"}]}`, true},
		{`{"gaps":[{"kind":"x"}]}`, `{"gaps":[{"kind":"y"}]}`, false},
	} {
		var recorded, now any
		if json.Unmarshal([]byte(c.recorded), &recorded) != nil || json.Unmarshal([]byte(c.now), &now) != nil {
			t.Fatalf("malformed case: %v", c)
		}
		if faults := lacks("", recorded, now); (len(faults) == 0) != c.kept {
			t.Errorf("%s and then %s: %q", c.recorded, c.now, faults)
		}
	}
}
