package lineage

import (
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/deltasql/deltasql/sqlerr"
)

const testBytes = 256 << 10

func openLog(t *testing.T, path string) *Log {
	l, err := Open(path, testBytes, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	return l
}

func write(l *Log, target string) {
	_, record := l.Prepare(&Write{Target: Dataset{Type: Path, Path: target}}, Origin{})
	record()
}

func TestRepeatedWritesCrowdNothingOut(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lineage")
	l := openLog(t, path)
	write(l, "rare")
	for range 5000 {
		write(l, "frequent")
		l.file.Wait()
	}
	l.Close()
	if info, err := os.Stat(path); err != nil || info.Size() > testBytes {
		t.Fatalf("the file: %v, %v", info, err)
	}
	want, got := l.Events(), openLog(t, path).Events()
	if len(got) != len(want) || got[0].Write.Target.Path != "rare" || got[len(got)-1].ID != want[len(want)-1].ID {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestOldestWritesGoFirst(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lineage")
	l := openLog(t, path)
	const writes = 10000
	for i := range writes {
		write(l, strconv.Itoa(i))
	}
	l.Close()
	events := openLog(t, path).Events()
	if len(events) < 1000 || len(events) > testBytes/eventBytes {
		t.Fatalf("%d events are kept", len(events))
	}
	for i, event := range events {
		if want := strconv.Itoa(writes - len(events) + i); event.Write.Target.Path != want {
			t.Fatalf("event %d is of %s, want %s", i, event.Write.Target.Path, want)
		}
	}
}

func TestTornLineIsPassedOver(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lineage")
	l := openLog(t, path)
	write(l, "whole")
	write(l, "torn")
	l.Close()
	info, err := os.Stat(path)
	if err == nil {
		err = os.Truncate(path, info.Size()-9)
	}
	if err != nil {
		t.Fatal(err)
	}
	l = openLog(t, path)
	write(l, "later")
	l.Close()
	if events := openLog(t, path).Events(); len(events) != 2 || events[1].Write.Target.Path != "later" {
		t.Fatalf("got %v", events)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lineage")
	if err := os.WriteFile(path, []byte(`{"version":2}`+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(path, testBytes, nil); !sqlerr.HasClass(err, "LINEAGE_TOO_NEW") {
		t.Fatalf("got %v", err)
	}
	if _, err := decodeSeries(map[string][]byte{"key": []byte(`{"version":2}`)}); !sqlerr.HasClass(err, "LINEAGE_TOO_NEW") {
		t.Fatalf("in a shared catalog, got %v", err)
	}
}
