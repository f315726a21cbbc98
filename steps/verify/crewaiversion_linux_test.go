package verify

import (
	"testing"

	"firebreak/internal/crewtest"
	"firebreak/internal/incident"
	"firebreak/internal/testbox"
)

func TestWhoseVersionIsChecked(t *testing.T) {
	if !testbox.Enter(t, testbox.Python) {
		return
	}
	env, c := pythonEnv("")
	check := func(status incident.CheckStatus, text string) {
		t.Helper()
		expectCheck(t, new(crewAIVersion).Check(t.Context(), env), status, text)
	}
	c.Report(incident.Target{ID: "script", Python: crewtest.Venv(t, "/srv/script", "1.0.0")})
	check(incident.Unknown, "--python PATH, or its source folder with --project")

	fixed := incident.Target{ID: "fixed", Name: "fixed", Agent: "crewai", Python: crewtest.Venv(t, "/srv/fixed/.venv", "1.15.17")}
	c.Report(fixed)
	c.Report(incident.Target{ID: "old", Name: "old", Agent: "crewai", Python: crewtest.Venv(t, "/srv/old", "1.10.1"), Cwd: "/"})
	check(incident.Fail, "old (pid 0): crewai-tools 1.10.1 in /srv/old/")

	c.Confirm(fixed)
	c.Confirm(incident.Target{ID: "shell", Cwd: "/tmp"})
	check(incident.Pass, "1.15.17")

	c.Confirm(incident.Target{ID: "ended", Python: fixed.Python, OwnRoot: true, Root: incident.Pin{PID: 30000, Start: 1}})
	check(incident.Unknown, "filesystem of its own")

	env.Options.Project = "/srv/fixed"
	check(incident.Pass, "/srv/fixed/.venv/")

	crewtest.Write(t, "/root/.local/lib/python3/dist-packages/crewai_tools-0.45.0.dist-info/METADATA", "Version: 0.45.0\n")
	env.Options.Project, env.Options.Python = "", testbox.Python.Path()
	check(incident.Fail, "/root/.local/")
}
