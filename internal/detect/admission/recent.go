package admission

import "time"

// recent is a map that forgets. An entry stays for at least lifetime or limit
// later puts, whichever is sooner, and the map holds at most twice limit entries.
type recent[K comparable, V any] struct {
	lifetime time.Duration
	limit    int

	current, previous map[K]V
	puts              int
	rotated           time.Time
}

func newRecent[K comparable, V any](lifetime time.Duration, limit int) *recent[K, V] {
	return &recent[K, V]{lifetime: lifetime, limit: limit, current: map[K]V{}, rotated: time.Now()}
}

func (r *recent[K, V]) get(key K) V {
	if value, ok := r.current[key]; ok {
		return value
	}
	return r.previous[key]
}

func (r *recent[K, V]) put(key K, value V) {
	if r.puts == r.limit || time.Since(r.rotated) > r.lifetime {
		r.current, r.previous, r.puts, r.rotated = map[K]V{}, r.current, 0, time.Now()
	}
	r.current[key] = value
	r.puts++
}
