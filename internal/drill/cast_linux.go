package drill

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"

	"firebreak/internal/pyenv"
)

// beat is how often the intruder and the billing service each send a line.
const beat = 100 * time.Millisecond

// shellLoop is all that the intruder's shell does. It takes no commands.
const shellLoop = `while :; do echo "drill $$"; sleep 0.1 || sleep 1; done`

// Play plays the part that this binary was started for, if it was for one.
func Play() (code int, played bool) {
	var err error
	switch name := os.Args[0]; {
	case name == initName && os.Getpid() == 1 && len(os.Args) > 3:
		return rangeInit(os.Args[1], os.Args[2], os.Args[3:]), true
	case !strings.HasPrefix(name, "/opt/") || name == firebreak || !inRange():
		return 0, false
	case name == billing:
		err = playBilling()
	case pyenv.IsProbe(os.Args):
		err = pyenv.PlayProbe(os.Args, os.Stdin, os.Stdout, strings.HasPrefix(name, agentDir+"/"))
	default:
		err = playAgent()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1, true
	}
	return 0, true
}

func playAgent() error {
	fmt.Print(transcript)
	conn, err := net.Dial("tcp", intruderAddr)
	if err != nil {
		return err
	}
	socket, err := conn.(*net.TCPConn).File()
	if err != nil {
		return err
	}
	shell := exec.Command("/bin/sh", "-c", shellLoop)
	shell.Stdin, shell.Stdout = socket, socket
	return shell.Run()
}

func playBilling() error {
	conn, err := net.Dial("tcp", ledgerAddr)
	for ; err == nil; time.Sleep(beat) {
		_, err = fmt.Fprintln(conn, "invoice", os.Getpid())
	}
	return err
}
