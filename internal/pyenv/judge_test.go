package pyenv

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"firebreak/internal/incident"
)

// A tree maps paths to contents; "-> X" is a symlink.
type tree map[string]string

func (files tree) fs() fs.FS {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
		if to, ok := strings.CutPrefix(text, "-> "); ok {
			fsys[name] = &fstest.MapFile{Data: []byte(to), Mode: fs.ModeSymlink}
		}
	}
	return fsys
}

func (files tree) with(site, version string) tree {
	files[site+"/crewai_tools-"+version+".dist-info/METADATA"] = "Name: crewai-tools\nVersion: " + version + "\n\nVersion: 9\n"
	return files
}

const venvSite = "app/.venv/lib/python3.12/site-packages"

// host has a system Python and an empty venv over it.
func host(more tree) tree {
	files := tree{
		"usr/bin/python3": "-> python3.12", "usr/bin/python3.12": "", "usr/lib/python3.12/os.py": "", "bin": "-> usr/bin",
		"usr/lib/python3/dist-packages/six.py": "", venvSite + "/six.py": "",
		"app/.venv/pyvenv.cfg": "home = /usr/bin\nversion = 3.12.1\n", "app/.venv/bin/python": "-> ../../../usr/bin/python3",
	}
	for name, text := range more {
		files[name] = text
	}
	return files
}

func expect(t *testing.T, got incident.Check, status incident.CheckStatus, detail string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Detail, detail) || status != incident.Pass && got.Fix == "" {
		t.Errorf("got %+v, want %s with %q", got, status, detail)
	}
}

func TestEachVersion(t *testing.T) {
	for status, versions := range map[incident.CheckStatus]string{
		incident.Fail:    "0.42.0 0.42 0.76.0 0.100.0 1.0.0 1.9.3 1.10.1 1.10.2a1 1.10.1+patched 1.11.0rc1",
		incident.Warn:    "0.0.1 0.40.1 1.11.0 1.11 1.13.0.post1 1.14.0a4",
		incident.Pass:    "1.14.0 1.14 1.15.17 1.100.0 2.0.0 1!0.50",
		incident.Unknown: "0.41.0 1.x",
	} {
		for version := range strings.FieldsSeq(versions) {
			got := Judge(host(nil).with(venvSite, version).fs(), Workload{Python: "/app/.venv/bin/python"})
			expect(t, got, status, "crewai-tools "+version+" in /"+venvSite)
		}
	}
}

func TestWhatAnInterpreterCanImport(t *testing.T) {
	const venv, system, local = "/app/.venv/bin/python", "/bin/python3", "usr/local/lib/python3.12/dist-packages"
	const userSite = "home/a/.local/lib/python3.12/site-packages"
	open := tree{"app/.venv/pyvenv.cfg": "home=/usr/bin\r\nInclude-System-Site-Packages = True\r\nversion_info = 3.12.1.final.0\r\n"}
	for name, c := range map[string]struct {
		files  tree
		python string
		status incident.CheckStatus
		detail string
	}{
		"a venv hides the system":  {host(nil).with(local, "1.0.0").with(userSite, "1.0.0"), venv, incident.Pass, "absent"},
		"unless it includes it":    {host(open).with(local, "1.0.0"), venv, incident.Fail, local},
		"the system":               {host(nil).with(local, "1.0.0"), system, incident.Fail, local},
		"Debian's own":             {host(nil).with("usr/lib/python3/dist-packages", "1.0.0"), system, incident.Fail, "1.0.0"},
		"another series":           {host(nil).with("usr/lib/python3.9/site-packages", "1.0.0"), system, incident.Pass, "absent"},
		"a user's own":             {host(nil).with(userSite, "1.0.0"), system, incident.Fail, userSite},
		"conda":                    {tree{"c/bin/python": "-> python3.13", "c/bin/python3.13": ""}.with("c/lib/python3.13/site-packages", "1.12.0"), "/c/bin/python", incident.Warn, "1.12.0"},
		"two versions":             {host(nil).with(venvSite, "1.15.0").with(venvSite, "1.9.0"), venv, incident.Fail, "1.9.0"},
		"an egg-info folder":       {host(tree{venvSite + "/CrewAI.Tools.egg-info/PKG-INFO": "Version: 0.45.0\r\n"}), venv, incident.Fail, "PKG-INFO"},
		"an egg-info file":         {host(tree{venvSite + "/crewai_tools-0.45.0-py3.12.egg-info": "Version: 0.45.0"}), venv, incident.Fail, "0.45.0"},
		"only the folder's name":   {host(tree{venvSite + "/crewai_tools-0.45.0.dist-info/RECORD": ""}), venv, incident.Fail, "0.45.0"},
		"a package of a like name": {host(tree{venvSite + "/crewai_tools_extra-0.45.0.dist-info/METADATA": "Version: 0.45.0"}), venv, incident.Pass, "absent"},
		"a path file":              {host(tree{venvSite + "/x.pth": "import x\n/src\n"}).with("src", "1.0.0"), venv, incident.Fail, "/src/"},
		"code with no metadata":    {host(tree{venvSite + "/crewai_tools/__init__.py": ""}), venv, incident.Unknown, "no metadata"},
		"what an uninstall leaves": {host(tree{venvSite + "/crewai_tools/__pycache__/x": ""}), venv, incident.Pass, "absent"},
		"a shim":                   {tree{"p/shims/python": "#!/bin/sh"}, "/p/shims/python", incident.Unknown, "shim"},
		"a launcher":               {host(tree{"usr/bin/python": "#!/bin/sh"}), "/usr/bin/python", incident.Unknown, "script"},
		"another program":          {host(tree{"usr/bin/uv": ""}), "/usr/bin/uv", incident.Unknown, "no interpreter"},
		"a missing interpreter":    {host(nil), "/app/.venv/bin/pyton", incident.Unknown, "does not exist"},
		"a folder as interpreter":  {host(nil), "/app/.venv", incident.Unknown, "folder"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, Judge(c.files.fs(), Workload{Python: c.python, Homes: []string{"/home/a"}}), c.status, c.detail)
		})
	}
}

func TestRequirementLines(t *testing.T) {
	for status, lines := range map[incident.CheckStatus][]string{
		incident.Fail: {
			"CrewAI_Tools == 0.45.0  # why", "crewai.tools[mcp] (==1.10.1)", `crewai-tools==1.0.0 ; python_version >= "3.10"`,
			"crewai-tools==1.0.0 \\\n    --hash=sha256:00 \\\n    --hash=sha256:11\n    # via crewai", "crewai-tools===1.0.0",
			"crewai[tools]==0.117.1", "crewai[aws, Tools]==1.10.1", "crewai[tools]>=0.130.0,<1.0.0", "crewai-tools~=0.45",
			"crewai-tools==1.10.*", "./wheels/crewai_tools-0.45.0-py3-none-any.whl", "crewai-tools\u00a0==\u00a01.0.0",
			"crewai-tools>=1.14\ncrewai-tools==1.0.0", "crewai[tools]==0.100.0\ncrewai-tools==0.45.0",
			"crewai-tools==1.15.0; os_name=='nt'\ncrewai-tools==1.0.0; os_name!='nt'",
		},
		incident.Warn: {"crewai[tools]==0.114.0", "crewai[tools]==1.12.0", "crewai-tools>=1.11,<2", "crewai[tools]==0.100.0\ncrewai-tools==0.32.1"},
		incident.Pass: {
			"crewai-tools==1.14.0", "crewai[tools]==1.15.17", "crewai-tools~=1.15", "# crewai-tools==1.0.0", "crewai==1.0.0",
			"crewai-tools-extra==1.0.0", "--no-binary crewai-tools",
		},
		incident.Unknown: {
			"crewai-tools", "crewai-tools>=0.100", "crewai-tools>=1.14", "crewai[tools]==0.100.0", "crewai[tools]>=0.100,<2", "crewai-tools<1.12",
			"crewai-tools==", "crewai-tools=>1", "crewai-tools 1.0.0", "crewai-tools>2,<1", "crewai-tools @ git+https://example.com/x@main",
			"-e git+https://example.com/x#egg=crewai_tools", "-r missing.txt", "-r https://example.com/r.txt",
		},
	} {
		for _, line := range lines {
			t.Run(line, func(t *testing.T) {
				expect(t, Judge(tree{"p/requirements.txt": line}.fs(), Workload{Project: "/p"}), status, "/p/")
			})
		}
	}
}

func lock(version string) string {
	return "version = 1\n[[package]]\nname = \"crewai-tools\"\nversion = \"" + version + "\"\n"
}

func TestProjects(t *testing.T) {
	const openRange = "[project]\ndependencies = ['crewai[tools]>=0.100']\n"
	poetry := func(line string) tree {
		return tree{"app/pyproject.toml": "[tool.poetry.group.x.dependencies]\n" + line}
	}
	for name, c := range map[string]struct {
		files  tree
		status incident.CheckStatus
		detail string
	}{
		"installed beats a lock": {host(tree{"app/uv.lock": lock("1.0.0")}).with(venvSite, "1.15.0"), incident.Pass, "next install"},
		"also when it is worse":  {host(tree{"app/uv.lock": lock("1.15.0")}).with(venvSite, "1.0.0"), incident.Fail, "METADATA"},
		"an empty venv does not": {host(tree{"app/uv.lock": lock("1.0.0")}), incident.Fail, "uv.lock"},
		"a lock beats a range":   {tree{"app/poetry.lock": lock("1.15.0"), "app/pyproject.toml": openRange}, incident.Pass, "poetry.lock"},
		"a range alone":          {tree{"app/pyproject.toml": openRange}, incident.Unknown, "crewai[tools]>=0.100 in /app/pyproject.toml"},
		"a group":                {tree{"app/pyproject.toml": "[dependency-groups]\nx = [{include-group='y'}, 'crewai-tools==1.0.0']"}, incident.Fail, "1.0.0"},
		"Poetry's caret":         {poetry(`crewai = {extras = ["tools"], version = "^0.130.0"}`), incident.Fail, ">=0.130.0,<0.131"},
		"Poetry's tilde":         {poetry(`crewai-tools = "~1.12"`), incident.Warn, ">=1.12,<1.13"},
		"Poetry's pin":           {poetry(`crewai-tools = [{version = "1.0.0", python = "<3.12"}]`), incident.Fail, "1.0.0"},
		"Poetry's choice":        {poetry(`crewai-tools = "^0.45 || ^1.14"`), incident.Unknown, "both"},
		"Pipfile":                {tree{"app/Pipfile": "[packages]\ncrewai-tools = '*'"}, incident.Unknown, "open"},
		"Pipfile.lock":           {tree{"app/Pipfile.lock": `{"_meta":{"pipfile-spec":6},"default":{"crewai-tools":{"version":"==0.45.0"}}}`}, incident.Fail, "0.45.0"},
		"includes in a circle":   {tree{"app/requirements.txt": "-r d/a.txt", "app/d/a.txt": "--requirement=../requirements.txt\r\n\r\ncrewai-tools==1.0.0"}, incident.Fail, "/app/d/a.txt:3"},
		"a byte order mark":      {tree{"app/uv.lock": "\ufeff" + lock("1.0.0")}, incident.Fail, "1.0.0"},
		"a broken lock":          {tree{"app/uv.lock": "a = 1\n<<<<<<< HEAD\n", "app/requirements.txt": "six"}, incident.Unknown, "uv.lock: line 2"},
		"endless nesting":        {tree{"app/uv.lock": "a = " + strings.Repeat("[", 20<<20)}, incident.Unknown, "uv.lock"},
		"an empty file":          {tree{"app/requirements.txt": "\n"}, incident.Unknown, "found no"},
		"a nameless package":     {tree{"app/uv.lock": "[[package]]\nversion = '1.0.0'"}, incident.Unknown, "no name"},
		"broken JSON":            {tree{"app/Pipfile.lock": "{\n\"default\": {},}"}, incident.Unknown, "line 2"},
		"setup.py":               {tree{"app/pyproject.toml": "[build-system]", "app/setup.py": "setup(install_requires=['crewai[tools]>=0.130, <1'])"}, incident.Fail, "setup.py:1"},
		"nothing to read":        {tree{"app/main.py": ""}, incident.Unknown, "found no"},
		"no such folder":         {tree{}, incident.Unknown, "cannot read /app"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, Judge(c.files.fs(), Workload{Project: "/app"}), c.status, c.detail) })
	}
}

func FuzzProjectFiles(f *testing.F) {
	for _, seed := range []string{"crewai[tools]~=1.0rc1,!=1.2.*", lock("1.0"), "[tool.poetry.dependencies]\ncrewai-tools='^0.0 || ~1'"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"requirements.txt", "pyproject.toml", "uv.lock", "Pipfile.lock"} {
			if got := Judge(fstest.MapFS{"p/" + name: {Data: []byte(text)}}, Workload{Project: "/p"}); got.Status == "" || got.Detail == "" {
				t.Errorf("%s: %+v", name, got)
			}
		}
	})
}
