package exec

// Usage is what all statements together hold, in bytes.
type Usage struct {
	// Reserved is the operators' and writers' part of Budget, which is in turn their part of the memory limit.
	Reserved, Budget int64
	Cached           int64
	// Spilled is on disk now, and EverSpilled has been.
	Spilled, EverSpilled int64
}

// Usage returns the present figures.
func (rt *Runtime) Usage() Usage {
	u := Usage{Cached: rt.CachedBytes(), Budget: rt.memory.size}
	u.Spilled, u.EverSpilled = rt.spills.Usage()
	rt.memory.mu.Lock()
	defer rt.memory.mu.Unlock()
	u.Reserved = rt.memory.used
	return u
}
