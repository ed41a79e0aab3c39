package delta

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/object/inmemory"
)

const remoteFirstCommit = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"a","format":{"provider":"parquet"},"partitionColumns":[],"configuration":{},` +
	`"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"id\",\"type\":\"long\",\"nullable\":true,\"metadata\":{}}]}"}}`

// remoteLog returns a bucket whose table has that many commits, and whose requests take a second.
func remoteLog(t *testing.T, commits int64, checkpoint int64) *inmemory.Store {
	bucket := inmemory.New()
	for version := range commits {
		err := bucket.Put(t.Context(), "s3://lake/t/_delta_log/"+commitName(version), []byte(remoteFirstCommit))
		if err == nil && version == checkpoint {
			_, err = NewLogs(bucket).Checkpoint(t.Context(), "s3://lake/t")
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	bucket.SetDelay(time.Second)
	return bucket
}

// The clock of these tests is simulated, so seconds count the requests that waited for each other.
func TestRemoteLogLoadsInFewRounds(t *testing.T) {
	for _, c := range []struct{ commits, checkpoint, rounds int64 }{{30, -1, 2}, {30, 20, 2}, {3020, 3000, 3}} {
		synctest.Test(t, func(t *testing.T) {
			logs, start := NewLogs(remoteLog(t, c.commits, c.checkpoint)), time.Now()
			s, err := logs.Latest(t.Context(), "s3://lake/t")
			if rounds := int64(time.Since(start) / time.Second); err != nil || s.Version() != c.commits-1 || rounds > c.rounds {
				t.Errorf("%+v: %d rounds, %v", c, rounds, err)
			}
		})
	}
}

func TestStatementsThatWaitShareAListing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bucket := remoteLog(t, 1, -1)
		logs := NewLogs(bucket)
		latest := func() {
			if _, err := logs.Latest(t.Context(), "s3://lake/t"); err != nil {
				t.Error(err)
			}
		}
		latest()
		bucket.TakeCounts()
		var statements sync.WaitGroup
		for range 10 {
			statements.Go(latest)
			synctest.Wait()
		}
		statements.Wait()
		// The first began too early to serve the others.
		if got := bucket.TakeCounts(); got.Requests != 2 {
			t.Errorf("got %+v", got)
		}
	})
}

// vagueBucket has times to the millisecond in its listings and to the second elsewhere, and tags at most in listings.
type vagueBucket struct {
	object.Store
	listsTags bool
	// missed is left out of listings.
	missed string
}

func (b *vagueBucket) Stat(ctx context.Context, path string) (object.Info, error) {
	info, err := b.Store.Stat(ctx, path)
	info.Tag = ""
	return info, err
}

func (b *vagueBucket) List(ctx context.Context, dir, from string) ([]object.Info, error) {
	entries, err := b.Store.List(ctx, dir, from)
	for i := range entries {
		if entries[i].ModTime = entries[i].ModTime.Add(300 * time.Millisecond); !b.listsTags {
			entries[i].Tag = ""
		}
	}
	return slices.DeleteFunc(entries, func(e object.Info) bool { return e.Name == b.missed }), err
}

func TestCommitsNeedNoTags(t *testing.T) {
	const location = "s3://lake/t"
	for _, listsTags := range []bool{false, true} {
		bucket := &vagueBucket{Store: inmemory.New(), listsTags: listsTags}
		logs := NewLogs(bucket)
		create(t, logs, location, idTable, ids(1))
		must(logs.Checkpoint(t.Context(), location))
		start := must(NewLogs(bucket).Latest(t.Context(), location))
		bucket.listsTags = false
		must(commit(t, logs, must(stage(t, logs, start, ids(2)))))

		next := must(logs.Latest(t.Context(), location))
		wantClass(t, insert(t, logs, location, ids(3)), "")
		bucket.missed = commitName(next.version)
		must(commit(t, logs, must(stage(t, logs, next, ids(4)))))

		bucket.missed = ""
		wantClass(t, object.RemoveTree(t.Context(), bucket, location, ""), "")
		create(t, logs, location, idTable, ids(1))
		wantClass(t, insert(t, logs, location, ids(2)), "")
		_, err := commit(t, logs, must(stage(t, logs, next, ids(5))))
		wantClass(t, err, "DELTA_CONCURRENT_WRITE")
	}
}
