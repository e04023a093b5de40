package predictions

import "testing"

func TestAWordThatEndsInIDIsNoID(t *testing.T) {
	for name, want := range map[string]bool{"userID": true, "userId": true, "USER_ID": true, "ID": true, "AMOUNT_PAID": false, "BID": false, "paid": false} {
		if namedAsID(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
