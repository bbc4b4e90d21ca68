package sdkgen

import (
	"regexp"
	"strings"
)

var word = regexp.MustCompile(`IDs?|URL|CA|NPC|TTL|CPU|MS|[A-Z][a-z0-9]*|[a-z0-9]+`)

// Words splits a Go name: TTLMS is TTL and MS, and NoLinkID is No, Link and ID.
func Words(name string) []string { return word.FindAllString(name, -1) }

// Snake gives a Go name as no_link_id.
func Snake(name string) string { return strings.ToLower(strings.Join(Words(name), "_")) }

// Pascal gives a Go name as NoLinkId.
func Pascal(name string) string {
	return word.ReplaceAllStringFunc(name, func(w string) string { return strings.ToUpper(w[:1]) + strings.ToLower(w[1:]) })
}

// Camel gives a Go name as noLinkId.
func Camel(name string) string { return lowerFirst(Pascal(name)) }

func lowerFirst(name string) string { return strings.ToLower(name[:1]) + name[1:] }

var docWord = regexp.MustCompile(`\b[A-Z][A-Za-z0-9]*\b`)

// Reword returns a doc comment in another language's names. rename is given each word
// that starts with a capital, and returns it as it is if it names nothing.
func Reword(doc string, rename func(word string) string) string {
	return docWord.ReplaceAllStringFunc(doc, rename)
}
