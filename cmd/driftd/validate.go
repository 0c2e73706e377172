package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftd/driftd/internal/write/repair"
)

const ownNamespaceFlag = "driftd-namespace"

var repairModes = []string{string(repair.Off), string(repair.Edits), string(repair.All)}

func atLeast[N int | time.Duration](flag string, value, least N) error {
	if value < least {
		return fmt.Errorf("--%s %v: want %v or more", flag, value, least)
	}
	return nil
}

func oneOf(flag, value string, allowed ...string) error {
	if last := len(allowed) - 1; !slices.Contains(allowed, value) {
		return fmt.Errorf("--%s %q: want %s or %s", flag, value, strings.Join(allowed[:last], ", "), allowed[last])
	}
	return nil
}

// validName lets an empty name pass.
func validName(flag, name string, faultsOf func(string) []string) error {
	if faults := faultsOf(name); name != "" && faults != nil {
		return fmt.Errorf("--%s %q: %s", flag, name, strings.Join(faults, "; "))
	}
	return nil
}

func validateOwnNamespace(namespace string) error {
	return validName(ownNamespaceFlag, namespace, validation.IsDNS1123Label)
}
