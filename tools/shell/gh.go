package shell

import "strings"

// gh lists the queries of the GitHub CLI. Left out are --web, --watch, and the
// log flags of "run view", which download an archive to disk.
func gh() Program {
	query := func(short, long string) Program {
		return Program{Short: "q:R:" + short, Long: "--json= --jq= --template= --repo= " + long, Operands: true}
	}
	group := func(subcommands map[string]Program) Program { return Program{Subcommands: subcommands} }
	const filters = "--limit= --state= --search= --author= --assignee= --label= --app= "
	view := query("c", "--comments")
	search := query("L:", "--limit= --owner= --language= --state= --author= --label= --sort= --order= --filename= --extension=")

	return Program{Long: "--version", Subcommands: map[string]Program{
		"": {}, "version": {},
		"api": {
			Short: "f:F:H:iq:t:X:", check: checkGitHubAPI,
			Long: "--field= --raw-field= --header= --include --jq= --method= --paginate --silent --slurp --template=",
		},
		"issue": group(map[string]Program{
			"view": view, "status": query("", ""),
			"list": query("a:A:l:L:m:s:S:", filters+"--mention= --milestone="),
		}),
		"label": group(map[string]Program{"list": query("L:S:", "--limit= --search= --sort= --order=")}),
		"pr": group(map[string]Program{
			"view": view, "status": query("", ""),
			"checks": query("", "--required"),
			"diff":   query("", "--color= --name-only --patch"),
			"list":   query("a:A:B:dH:l:L:s:S:", filters+"--base= --head= --draft"),
		}),
		"release": group(map[string]Program{
			"view": query("", ""), "list": query("L:", "--limit= --exclude-drafts --exclude-pre-releases"),
		}),
		"repo": group(map[string]Program{
			"view": query("b:", "--branch="), "list": query("L:", "--limit= --language= --visibility= --source --fork --no-archived"),
		}),
		"run": group(map[string]Program{
			"view": query("j:v", "--attempt= --exit-status --job= --verbose"),
			"list": query("b:c:e:L:s:u:w:", "--branch= --commit= --created= --event= --limit= --status= --user= --workflow="),
		}),
		"search":   group(map[string]Program{"code": search, "commits": search, "issues": search, "prs": search, "repos": search}),
		"workflow": group(map[string]Program{"list": query("aL:", "--all --limit=")}),
	}}
}

// checkGitHubAPI accepts a GET of a REST endpoint. A field makes the request a
// POST unless the method is given, and a full URL can name any server.
func checkGitHubAPI(_ analysis, args arguments) bool {
	if len(args.operands) != 1 {
		return false
	}
	endpoint := args.operands[0]
	return endpoint.exact && !strings.Contains(endpoint.text, "://") && !strings.Contains(endpoint.text, "graphql") &&
		args.every("-X --method", func(w word) bool { return w.is("GET") }) &&
		(args.has("-X --method") || !args.has("-f -F --field --raw-field")) &&
		args.every("-H --header", func(w word) bool {
			name, _, found := strings.Cut(strings.ToLower(w.text), ":")
			return found && listed("accept x-github-api-version", name)
		})
}
