package database

import (
	"iter"
	"slices"
	"strings"
	"sync"
)

// rowOverhead is about what a row takes beside its key and value.
const rowOverhead = 64

type row struct {
	key   string
	value []byte
}

type memory struct {
	mu     sync.RWMutex
	tables map[string][]row
	used   int64
}

// InMemory returns an empty database that ends with the process.
func InMemory() Database { return &memory{tables: map[string][]row{}} }

func (m *memory) View(read func(Tx) error) error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return read(m)
}

func (m *memory) Update(write func(Tx) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return write(m)
}

func (m *memory) Used() int64 {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.used
}

func (m *memory) Close() error { return nil }

func (m *memory) find(table, key string) (int, bool) {
	byKey := func(r row, key string) int { return strings.Compare(r.key, key) }
	return slices.BinarySearchFunc(m.tables[table], key, byKey)
}

func (m *memory) Get(table, key string) []byte {
	if i, found := m.find(table, key); found {
		return m.tables[table][i].value
	}
	return nil
}

func (m *memory) Put(table, key string, value []byte) {
	m.Delete(table, key)
	i, _ := m.find(table, key)
	m.tables[table] = slices.Insert(m.tables[table], i, row{key, value})
	m.used += int64(len(key) + cap(value) + rowOverhead)
}

func (m *memory) Delete(table, key string) {
	if i, found := m.find(table, key); found {
		m.used -= int64(len(key) + cap(m.tables[table][i].value) + rowOverhead)
		m.tables[table] = slices.Delete(m.tables[table], i, i+1)
	}
}

func (m *memory) Ascend(table, from, to string) iter.Seq2[string, []byte] {
	return pairs(slices.All(m.between(table, from, to)))
}

func (m *memory) Descend(table, from, to string) iter.Seq2[string, []byte] {
	return pairs(slices.Backward(m.between(table, from, to)))
}

func (m *memory) between(table, from, to string) []row {
	first, _ := m.find(table, from)
	end, _ := m.find(table, to)
	return m.tables[table][first:max(first, end)]
}

func pairs(rows iter.Seq2[int, row]) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for _, r := range rows {
			if !yield(r.key, r.value) {
				return
			}
		}
	}
}
