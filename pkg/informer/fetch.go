package informer

// A few new objects are fetched singly. More than this, and than 1% of those known, are worth a list.
const fewFetches = 32

// pendingGet is an object that was selected after the list had begun.
type pendingGet struct {
	cache *namespaceCache
	name  string
	entry *entry
}

// fetchNew reads the objects that were selected after the list had begun, or ends the session for a new list.
func (s *session) fetchNew() {
	var gets []pendingGet
	s.locked(func() {
		var ok bool
		gets, ok = s.pendingGets()
		if !ok {
			s.end(errRelist)
		}
	})
	for _, get := range gets {
		live, err := s.informer.client.Get(s.ctx, s.informer.resource, get.cache.namespace, get.name)
		if err != nil {
			s.end(errRelist) // the list either succeeds or reports the cause
			return
		}
		s.locked(func() {
			if e := get.entry; !e.known && get.cache.entries[get.name] == e {
				e.set(live)
				e.fetched = true
				get.cache.deliver(get.name, e, true)
			}
		})
	}
}

// pendingGets returns false if a list is needed instead.
func (s *session) pendingGets() (gets []pendingGet, ok bool) {
	known := 0
	for c := range s.watcher.caches() {
		if !c.listed && c.allNames {
			return nil, false
		}
		for name, e := range c.entries {
			if e.known {
				known++
			} else {
				gets = append(gets, pendingGet{c, name, e})
			}
		}
	}
	// A GET would pass neither a selector nor the filter, and would not reach a typed lister.
	o := s.informer.options
	needsList := o.LabelSelector != "" || o.FieldSelector != "" || o.Filter != nil || o.Typed != nil
	if len(gets) > max(fewFetches, known/100) || needsList && len(gets) > 0 {
		return nil, false
	}
	for c := range s.watcher.caches() {
		if !c.listed {
			c.listers = s.listers
			c.markListed() // a namespace of named objects needs no list: they are all fetched
		}
	}
	return gets, true
}
