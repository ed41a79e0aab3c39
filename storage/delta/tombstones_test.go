package delta

import (
	"fmt"
	"testing"
	"time"

	"github.com/deltasql/deltasql/storage/object"
)

func TestACachedTableForgetsExpiredTombstones(t *testing.T) {
	logs, location := newLogs(), tempLocation(t)
	version := create(t, logs, location, idTable).Version()
	for range 4 {
		version++
		text := fmt.Appendf(nil, `{"remove":{"path":"recent%d","deletionTimestamp":%d,"dataChange":true}}`+"\n", version, time.Now().UnixMilli())
		for file := range 2 * fewTombstones {
			text = fmt.Appendf(text, `{"remove":{"path":"old%d-%d","deletionTimestamp":1,"dataChange":true}}`+"\n", version, file)
		}
		if err := object.Local().Put(t.Context(), location+"/"+LogDir+"/"+commitName(version), text); err != nil {
			t.Fatal(err)
		}
		if s := must(logs.Latest(t.Context(), location)); int64(s.tombstones.count) != version {
			t.Fatalf("version %d has %d tombstones", version, s.tombstones.count)
		}
	}
}
