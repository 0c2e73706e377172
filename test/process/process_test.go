package process_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"testing"

	"github.com/driftd/driftd/test/process"
)

// TestMain doubles as a parent that starts a stubborn child and waits to be killed.
func TestMain(m *testing.M) {
	if os.Getenv("BE_PARENT") == "" {
		os.Exit(m.Run())
	}
	group, err := process.NewGroup("orphan")
	if err != nil {
		panic(err)
	}
	cmd := exec.Command("sh", "-c", `trap '' TERM; echo "$0"; sleep 300`, group.Dir)
	cmd.Stdout = os.Stdout
	child, err := group.Start(cmd)
	if err != nil {
		panic(err)
	}
	<-child.Done()
	fmt.Println("the child ended by itself", group.Close())
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	parent := exec.Command(os.Args[0])
	parent.Env = append(os.Environ(), "BE_PARENT=1")
	pipe, err := parent.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	output := bufio.NewReader(pipe)
	dir, _, err := output.ReadLine()
	if err != nil {
		t.Fatal(err)
	}
	folder := string(dir)
	if _, err := os.Stat(folder); err != nil {
		t.Fatal(err)
	}
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	// The pipe closes when the last descendant has gone.
	if _, err := io.Copy(io.Discard, output); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait()
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s is still there: %v", folder, err)
	}
}

func TestReservedPortsDifferAndCanBeBound(t *testing.T) {
	seen := map[int]bool{}
	for range 150 { // enough that random picks would collide
		port, err := process.ReservePort()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(port.Release)
		if seen[port.Number] {
			t.Fatalf("got port %d twice", port.Number)
		}
		seen[port.Number] = true
		listener, err := net.Listen("tcp", port.Address())
		if err != nil {
			t.Fatal(err)
		}
		_ = listener.Close()
	}
}
