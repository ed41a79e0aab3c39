package delta

import (
	"strings"
	"testing"
)

func TestNoPartitionDirectoryEndsInADotOrASpace(t *testing.T) {
	long := strings.Repeat("x", maxDirNameBytes-len("p=."))
	for value, want := range map[string]string{"Acme Inc.": "p=Acme Inc%2E/", "a ": "p=a%20/", "..": "p=.%2E/", "1.5": "p=1.5/", long + ".cut": "p=" + long + "%2E/"} {
		if got := appendPartitionDir("", "p", value); got != want {
			t.Errorf("%q lies in %q, want %q", value, got, want)
		}
	}
}
