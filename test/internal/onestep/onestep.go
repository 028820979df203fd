// Package onestep finds lines of Go that do more than one thing. It has two rules.
//
// A statement in the header of an if or a switch must assign the results of one expression, and the condition must test
// a variable that it assigns, as in "if err := f(); err != nil".
//
// An assignment or declaration has one expression on its right, unless it is a swap or is in the header of a for loop.
//
// The package reads only syntax, so it covers test files and every build tag.
package onestep

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A Finding is a line that breaks a rule.
type Finding struct {
	Position token.Position
	Message  string // says how to mend the line
}

func (f Finding) String() string { return f.Position.String() + ": " + f.Message }

const (
	notAssignment = "this header hides a statement; move it to a line of its own"
	updates       = "this header updates a value as a side effect; move the update to a line of its own"
	notTested     = "the condition tests no variable that this header assigns; move the assignment to a line of its own"
	severalValues = "this line assigns several separate values; give each a line of its own"
)

// CheckFile returns the findings in one parsed file.
func CheckFile(fset *token.FileSet, file *ast.File) []Finding {
	var findings []Finding
	report := func(node ast.Node, message string) {
		if message != "" {
			findings = append(findings, Finding{fset.Position(node.Pos()), message})
		}
	}
	inHeader := map[ast.Stmt]bool{}
	header := func(init ast.Stmt, tests ...ast.Node) {
		if init != nil {
			inHeader[init] = true
			report(init, checkHeader(init, tests))
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.IfStmt:
			header(node.Init, node.Cond)
		case *ast.SwitchStmt:
			header(node.Init, switchTests(node)...)
		case *ast.TypeSwitchStmt:
			header(node.Init, node.Assign)
		case *ast.ForStmt:
			inHeader[node.Init] = true
			inHeader[node.Post] = true
		case *ast.AssignStmt:
			if len(node.Rhs) > 1 && !inHeader[node] && !isSwap(node) {
				report(node, severalValues)
			}
		case *ast.ValueSpec:
			if len(node.Values) > 1 {
				report(node, severalValues)
			}
		}
		return true
	})
	return findings
}

// checkHeader returns what is wrong with the statement in a header, or "". tests are the expressions that choose a branch.
func checkHeader(init ast.Stmt, tests []ast.Node) string {
	assign, ok := init.(*ast.AssignStmt)
	if !ok {
		return notAssignment
	}
	if len(assign.Rhs) > 1 {
		return severalValues
	}
	if assign.Tok != token.DEFINE && (assign.Tok != token.ASSIGN || isAppend(assign.Rhs[0])) {
		return updates
	}
	message := notTested
	for _, left := range assign.Lhs {
		if !slices.ContainsFunc(tests, func(test ast.Node) bool { return reads(test, left) }) {
			continue
		}
		if _, isVariable := left.(*ast.Ident); isVariable {
			return ""
		}
		message = updates
	}
	return message
}

// switchTests returns the tag of a switch and the expressions of its cases.
func switchTests(s *ast.SwitchStmt) []ast.Node {
	var tests []ast.Node
	if s.Tag != nil {
		tests = append(tests, s.Tag)
	}
	for _, clause := range s.Body.List {
		for _, test := range clause.(*ast.CaseClause).List {
			tests = append(tests, test)
		}
	}
	return tests
}

func isAppend(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	return ok && types.ExprString(call.Fun) == "append"
}

// isSwap reports whether every value reads the target of another. Such a line cannot be split without a temporary.
func isSwap(assign *ast.AssignStmt) bool {
	for i, right := range assign.Rhs {
		others := slices.Concat(assign.Lhs[:i], assign.Lhs[i+1:])
		if !slices.ContainsFunc(others, func(left ast.Expr) bool { return reads(right, left) }) {
			return false
		}
	}
	return true
}

// reads reports whether node contains an expression that is spelled like target.
func reads(node ast.Node, target ast.Expr) bool {
	spelling := types.ExprString(target)
	fieldNames := map[ast.Expr]bool{} // the n of x.n is not the variable n
	for child := range ast.Preorder(node) {
		if selector, ok := child.(*ast.SelectorExpr); ok {
			fieldNames[selector.Sel] = true
		}
		if e, ok := child.(ast.Expr); ok && !fieldNames[e] && types.ExprString(e) == spelling {
			return true
		}
	}
	return false
}
