package scope

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/toolbatch/toolbatch/tools/internal/search/glob"
)

// fileTypes has the names of files for each group of type names. A type that is
// just its one extension, such as go, needs no entry.
var fileTypes = map[string]string{
	"asciidoc":              "*.{adoc,asc,asciidoc}",
	"asm assembly":          "*.{asm,s,S}",
	"bazel":                 "{BUILD,WORKSPACE,WORKSPACE.bzlmod,*.{bazel,bazelrc,bzl,BUILD}}",
	"batch cmd":             "*.{bat,cmd}",
	"c":                     "*.{c,h,H}{,.in}",
	"clojure":               "*.clj{,c,s,x}",
	"cmake":                 "{CMakeLists.txt,*.cmake}",
	"coffeescript":          "*.coffee",
	"config":                "*.{cfg,conf,config,ini}",
	"cpp c++":               "*.{C,cc,cpp,cxx,h,H,hh,hpp,hxx,inl}{,.in}",
	"csharp c#":             "*.cs",
	"css":                   "*.{css,scss}",
	"cuda":                  "*.{cu,cuh}",
	"cython":                "*.{pxd,pxi,pyx}",
	"diff":                  "*.{diff,patch}",
	"docker dockerfile":     "*Dockerfile*",
	"container":             "*{Docker,Container}file*",
	"dockercompose":         "{docker-,}compose{,.*}.{yml,yaml}",
	"elisp":                 "*.el",
	"elixir":                "*.{ex,exs,eex,heex,leex,livemd}",
	"env":                   "{*.env,.env.*}",
	"erlang":                "*.{erl,hrl}",
	"fortran":               "*.[fF]{,77,90,95}",
	"fsharp f#":             "*.fs{,i,x}",
	"gdscript":              "*.gd",
	"golang":                "*.go",
	"gradle":                "{*.gradle{,.kts},gradle.properties,gradle-wrapper.*,gradlew{,.bat}}",
	"graphql":               "*.{graphql,graphqls,gql}",
	"groovy":                "*.{groovy,gradle}",
	"h":                     "*.{h,hh,hpp}",
	"haskell hs":            "*.{hs,hsc,lhs}",
	"html":                  "*.{html,htm,ejs}",
	"java":                  "*.{java,jsp,jspx,properties}",
	"jinja":                 "*.{j2,jinja,jinja2}",
	"js javascript":         "*.{js,jsx,cjs,mjs,vue}",
	"json":                  "{*.{json,sarif},composer.lock}",
	"julia":                 "*.jl",
	"jupyter":               "*.ipynb",
	"kotlin":                "*.{kt,kts}",
	"license":               "{LICEN[CS]E,licen[cs]e,UNLICEN[CS]E,COPYING,COPYRIGHT,NOTICE}{,[.-]*}",
	"lisp":                  "*.{lisp,lsp,el,scm}",
	"lock":                  "{*.lock,package-lock.json}",
	"make makefile":         "{{GNUm,M,m}akefile{,.*},*.{mk,mak}}",
	"markdown md":           "*.{md,mdx,markdown,mdown,mdwn,mkd,mkdn}",
	"matlab":                "*.m",
	"meson":                 "{meson.build,meson.options,meson_options.txt}",
	"msbuild":               "*.{csproj,fsproj,vcxproj,proj,props,targets,sln,slnf}",
	"nim":                   "*.nim{,s,f,ble}",
	"objc":                  "*.{h,m}",
	"objcpp":                "*.{h,mm}",
	"ocaml":                 "*.ml{,i,l,y}",
	"pascal":                "*.{pas,pp,dpr,lpr,inc}",
	"perl":                  "*.{pl,pm,PL,perl,t}",
	"php":                   "*.{php,php[34578],pht,phtml}",
	"protobuf":              "*.proto",
	"ps powershell":         "*.{ps1,psd1,psm1,ps1xml}",
	"py python":             "*.{py,pyi}",
	"r":                     "*.[Rr]{,md,nw}",
	"racket":                "*.rkt",
	"readme":                "{README*,*README}",
	"ruby":                  "{*.{rb,rbw,rake,gemspec},Gemfile,Rakefile,config.ru,.irbrc}",
	"rust":                  "*.rs",
	"sass":                  "*.{sass,scss}",
	"scala":                 "*.{scala,sbt}",
	"sh shell bash":         "{*.{sh,bash,zsh,ksh,csh,tcsh,env},{,*.}{bashrc,zshrc,zshenv,profile,bash_profile,zprofile}}",
	"solidity":              "*.sol",
	"sql":                   "*.{sql,psql}",
	"svelte":                "*.svelte{,.ts}",
	"tex latex":             "*.{tex,ltx,bib,cls,sty,dtx,ins}",
	"text":                  "*.txt",
	"tf terraform":          "*.{tf{,.json},tfvars{,.json},terraform.lock.hcl}",
	"toml":                  "{*.toml,Cargo.lock}",
	"ts typescript":         "*.{ts,tsx,cts,mts}",
	"verilog systemverilog": "*.{v,vh,sv,svh}",
	"vhdl":                  "*.{vhd,vhdl}",
	"vim vimscript":         "{*.vim,{,.,_}{,g}vimrc}",
	"xml":                   "*.{xml,xml.dist,xhtml,xsd,xsl,xslt,dtd}",
	"yaml yml":              "*.{yaml,yml}",
	"zsh":                   "{*.zsh,{,.}z{shrc,shenv,profile,login,logout}}",
	"all":                   "*",
}

const maxTypes = 64

// Types compiles a list of file types into a pattern for names, which is nil for
// an empty list. A word that is no known type, or that starts with a dot, is an extension.
func Types(list string) (glob.Pattern, error) {
	words := strings.FieldsFunc(list, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,|{}[]"`, r) })
	if len(words) > maxTypes {
		return nil, argumentError("type", list, errors.New("it has more than 64 types"))
	}
	var patterns []string
	for _, word := range words {
		if extension := strings.TrimLeft(word, "*."); strings.ContainsAny(extension, `/\*?!`) {
			return nil, argumentError("type", list, errors.New("it takes names such as go or ts,tsx; give a pattern as glob"))
		} else if names := namesOf(strings.ToLower(word)); names != "" {
			patterns = append(patterns, names)
		} else if extension != "" {
			patterns = append(patterns, "*."+extension, "*."+strings.ToLower(extension))
		}
	}
	compiled, err := glob.Compile(patterns...)
	return compiled, argumentError("type", list, err)
}

func namesOf(fileType string) string {
	for group, names := range fileTypes {
		if slices.Contains(strings.Fields(group), fileType) {
			return names
		}
	}
	return ""
}
