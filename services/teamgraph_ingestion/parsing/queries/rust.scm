(struct_item name: (_) @name) @class
(enum_item name: (_) @name) @class
(union_item name: (_) @name) @class
(trait_item name: (_) @name) @class
(type_item name: (_) @name) @class
(impl_item type: (_) @name) @scope
(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(macro_definition name: (_) @name) @function

(call_expression function: [(identifier) @call (generic_function function: (identifier) @call)])
(call_expression function: (field_expression value: (_) @receiver field: (field_identifier) @call))
(call_expression function: (scoped_identifier path: (_) @receiver name: (_) @call))
(struct_expression name: (type_identifier) @call)
(macro_invocation macro: (identifier) @call)
; A macro's arguments, as of assert_eq!, are bare tokens.
(token_tree ["(" "[" "{" "," ";" "!" "&" "=" "=="] . (identifier) @call . (token_tree . "(") @_arguments)
(token_tree [(identifier) (self)] @receiver . ["." "::"] . (identifier) @call . (token_tree . "(") @_arguments)

(use_declaration argument: (_) @use)
(mod_item name: (_) @module @alias !body)

(parameter pattern: (identifier) @variable type: (_) @type)
(field_declaration name: (_) @variable type: (_) @type)
(let_declaration pattern: (identifier) @variable type: (_) @type)
(let_declaration pattern: (identifier) @variable !type value: (struct_expression name: (_) @type))
(let_declaration pattern: (identifier) @variable !type
  value: (call_expression function: (scoped_identifier path: (_) @type name: (_) @_new))
  (#any-of? @_new "new" "default"))
