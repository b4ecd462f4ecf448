(class_declaration name: (_) @name) @class
(class name: (_) @name) @class
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: [(property_identifier) (private_property_identifier)] @name) @function
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @function
(variable_declarator
  name: (identifier) @name
  value: (call_expression function: (_) @_wrapper arguments: (arguments . [(arrow_function) (function_expression !name)]))
  (#match? @_wrapper "^(React[.])?(memo|forwardRef|useCallback)$")) @function
(assignment_expression
  left: [(identifier) @name (member_expression property: (_) @name)]
  right: [(arrow_function) (function_expression !name)]) @function
(assignment_expression right: (function_expression name: (_) @name)) @function
(pair key: (property_identifier) @name value: (function_expression)) @function

(call_expression function: (identifier) @call)
(call_expression function: (member_expression object: (_) @receiver property: (_) @call))
(new_expression constructor: (identifier) @call)
(new_expression constructor: (member_expression object: (_) @receiver property: (_) @call))

(import_statement . source: (string) @module)
(import_statement (import_clause (identifier) @alias) source: (string) @module)
(import_statement (import_clause (namespace_import (identifier) @alias)) source: (string) @module)
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @member alias: (_)? @alias)))
  source: (string) @module)
(export_statement (export_clause (export_specifier name: (_) @member alias: (_)? @alias)) source: (string) @module)
(export_statement "*" @member source: (string) @module)
(export_statement (namespace_export (identifier) @alias) source: (string) @module)
(export_statement "default" [declaration: (_ name: (_) @default) value: (identifier) @default])
(call_expression function: (import) arguments: (arguments . (string) @module))
(call_expression function: (identifier) @_require arguments: (arguments . (string) @module) (#eq? @_require "require"))
(variable_declarator
  name: [(identifier) @alias (object_pattern (shorthand_property_identifier_pattern) @member)]
  value: (call_expression function: (identifier) @_require arguments: (arguments . (string) @module))
  (#eq? @_require "require"))

(variable_declarator name: (identifier) @variable value: (new_expression constructor: (_) @type))
(assignment_expression left: (_) @variable right: (new_expression constructor: (_) @type))
