package main

import (
	"os"
	"strings"
	"testing"
)

func TestCompletion(t *testing.T) {
	inEmptyDirectory(t)
	t.Setenv("DELTASQL_CONFIG", "absent.toml")
	// The last line is cobra's code for files (0), nothing more (4) or directories (16).
	for line, want := range map[string]string{
		"c": "catalog completion :4", "completion z": "zsh :4", "--log-f": "--log-format :4", "--log-format ": "text json :4",
		"sql --dialect ": "default spark :4", "sql --format ": "table expanded csv json :4", "--threads ": ":4",
		"--config ": ":0", "sql -f ": ":0", "catalog restore ": ":0", "sql --data-dir ": ":16", "pipeline run ": ":16",
	} {
		got := command(t, "", strings.Split("__completeNoDesc "+line, " ")...)
		if words := strings.Join(strings.Fields(got.stdout), " "); words != want {
			t.Errorf("%q gives %q, want %q", line, words, want)
		}
	}
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		if got := command(t, "", "completion", shell); got.code != 0 || !strings.Contains(got.stdout, "__complete") {
			t.Errorf("%s gives %+v", shell, got)
		}
	}
	wantFailure(t, command(t, "", "completion", "csh"), exitUsage, "bash, zsh")
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("%s was made", left[0].Name())
	}
}
