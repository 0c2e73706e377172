package rules

import "errors"

// ErrTerminating says that the object is on its way out, and was left alone.
var ErrTerminating = errors.New("the object is being deleted")

func (s Subject) beingDeleted() string {
	if s.Input.Live != nil && s.Input.Live.Terminating {
		return ErrTerminating.Error()
	}
	return ""
}

// ReasonNotToRecreate says why `driftd undo` does not bring a missing object back, or returns "".
// ByPattern is set if a glob or a label chose the object.
func (s Subject) ReasonNotToRecreate(byPattern bool) string {
	switch {
	case s.basis() == fromCheckout:
		return "nothing shows that the checkout is at the revision that was deployed"
	case s.basis() == fromFiles && byPattern:
		return "it may never have been deployed; if it was, name it in full"
	}
	w, err := NewWrite(s, ForRepair)
	if err != nil {
		return err.Error()
	}
	return w.ReasonNotToCreate()
}
