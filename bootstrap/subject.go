package bootstrap

import (
	"fmt"
	"strings"

	"github.com/snowship/snowship/phases"
)

// maxSubject is Snowflake's limit, in characters.
const maxSubject = 255

// Subject returns the subject of the OIDC token that GitHub gives a job deploying this environment.
func Subject(github phases.GitHub, environment phases.Environment) string {
	return subjects(github, environmentClaim(environment))[0]
}

// MonitorSubject returns the subject that GitHub gives a job on the default branch, which logs in as the monitor user.
func MonitorSubject(github phases.GitHub) string { return subjects(github, branchClaim(github))[0] }

func environmentClaim(environment phases.Environment) string {
	return "environment:" + escapeClaim(environment.GitHubEnvironment)
}

func branchClaim(github phases.GitHub) string {
	return "ref:refs/heads/" + escapeClaim(github.DefaultBranch)
}

func escapeClaim(text string) string { return strings.ReplaceAll(text, ":", "%3A") }

// subjects returns the form with ids first, when they are known. Trusting the form without them too is
// safe: a repository that takes over the name is a new one, and GitHub sends ids for those.
func subjects(github phases.GitHub, claim string) []string {
	byName := fmt.Sprintf("repo:%s:%s", github.Repository, claim)
	if github.OwnerID == "" {
		return []string{byName}
	}
	owner, name, _ := strings.Cut(github.Repository, "/")
	return []string{fmt.Sprintf("repo:%s@%s/%s@%s:%s", owner, github.OwnerID, name, github.RepositoryID, claim), byName}
}
