package report

// Coverage counts the objects that the scan saw, by who made them.
type Coverage struct {
	Declared int `json:"declared"`
	Deployed int `json:"deployed"`
	ByHand   int `json:"byHand"`
	Other    int `json:"other"`
	// Unlisted names the kinds that could not be listed.
	Unlisted []string `json:"unlisted,omitempty"`
	// Namespaces names those in which the scan has seen any object, sorted.
	Namespaces []string `json:"namespaces,omitempty"`
}

// Objects returns the number of objects that the scan saw.
func (c *Coverage) Objects() int { return c.Declared + c.Deployed + c.ByHand + c.Other }

// FromScan reports whether the state is one that only the scan gives.
func (s State) FromScan() bool { return s == Edited || s == Undeclared }
