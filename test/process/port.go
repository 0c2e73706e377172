package process

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// These lie below the range from which Linux and macOS number outgoing
// connections and listeners on port 0, so only a deliberate bind can collide.
const firstPort, portCount = 20000, 2000

// Port is a loopback port that no other caller of ReservePort, in any process,
// gets until it is released. A server can restart on it.
type Port struct {
	Number int
	lock   *os.File
}

// ReservePort returns a port on which nothing listens.
func ReservePort() (*Port, error) {
	dir := fmt.Sprintf("/tmp/driftd.%d.ports", os.Getuid()) // not $TMPDIR: all must agree on it
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	for _, offset := range rand.Perm(portCount) {
		p := &Port{Number: firstPort + offset}
		var err error
		if p.lock, err = os.Create(filepath.Join(dir, strconv.Itoa(p.Number))); err != nil {
			return nil, err
		}
		if syscall.Flock(int(p.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil && p.free() {
			return p, nil
		}
		p.Release()
	}
	return nil, errors.New("no free port on 127.0.0.1")
}

// free probes the port by binding it. A child forked meanwhile would hold the
// socket until its exec, so forks wait.
func (p *Port) free() bool {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return false
	}
	err = syscall.Bind(fd, &syscall.SockaddrInet4{Port: p.Number, Addr: [4]byte{127, 0, 0, 1}})
	return errors.Join(err, syscall.Close(fd)) == nil
}

// Address returns 127.0.0.1:NUMBER.
func (p *Port) Address() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(p.Number)) }

// Release gives the port back.
func (p *Port) Release() { _ = p.lock.Close() }
