package history

import "slices"

// keptRepeats is how many runs of one statement are as precious as any other statement.
const keptRepeats = 20

// kept is the past statements, in the order of their ends.
type kept struct {
	records         []*Record
	bytes, maxBytes int
	// unstored counts the last records, which the file lacks.
	unstored int
}

// series is what repeats have in common. A failure is thus not pushed out by the successes after it.
type series struct{ account, user, digest, dataset, status string }

func (r *Record) series() series { return series{r.Account, r.User, r.Digest, r.Dataset, r.Status} }

func (k *kept) add(r *Record) {
	r.weigh()
	k.records, k.bytes, k.unstored = append(k.records, r), k.bytes+r.weight, k.unstored+1
	if k.bytes > k.maxBytes {
		k.trim(k.maxBytes/2, k.maxBytes-k.maxBytes/8)
	}
}

// precede puts the records of older before k's own.
func (k *kept) precede(older *kept) {
	k.records, k.bytes = append(older.records, k.records...), older.bytes+k.bytes
	if k.bytes > k.maxBytes {
		k.trim(k.maxBytes, k.maxBytes)
	}
}

// trim drops the oldest runs of statements that repeat, down to the first size. Then it drops the oldest
// statements of whoever has the most, down to the second. The more room it makes, the less often it runs.
func (k *kept) trim(withRepeats, target int) {
	firstUnstored := len(k.records) - k.unstored
	drop := func(i int) {
		if k.bytes -= k.records[i].weight; i >= firstUnstored {
			k.unstored--
		}
		k.records[i] = nil
	}
	for _, i := range surplusRepeats(k.records, keptRepeats) {
		if k.bytes > withRepeats {
			drop(i)
		}
	}
	if k.bytes > target {
		shares := k.shares()
		for k.bytes > target {
			largest := slices.MaxFunc(shares, func(a, b *share) int { return a.bytes - b.bytes })
			oldest := largest.places[0]
			largest.places, largest.bytes = largest.places[1:], largest.bytes-k.records[oldest].weight
			drop(oldest)
		}
	}
	k.records = slices.DeleteFunc(k.records, func(r *Record) bool { return r == nil })
}

// surplusRepeats lists the places of the records that have at least that many later ones of their series, oldest first.
func surplusRepeats(records []*Record, later int) (places []int) {
	counts := map[series]*int{}
	var last series
	var count *int
	for i, r := range slices.Backward(records) {
		if s := r.series(); count == nil || s != last {
			if last, count = s, counts[s]; count == nil {
				count = new(int)
				counts[s] = count
			}
		}
		if *count++; *count > later {
			places = append(places, i)
		}
	}
	slices.Reverse(places)
	return places
}

// share is one user's records.
type share struct {
	places []int
	bytes  int
}

func (k *kept) shares() (all []*share) {
	byUser := map[string]*share{}
	for i, r := range k.records {
		if r == nil {
			continue
		}
		s := byUser[r.User]
		if s == nil {
			s = &share{}
			byUser[r.User], all = s, append(all, s)
		}
		s.places, s.bytes = append(s.places, i), s.bytes+r.weight
	}
	return all
}
