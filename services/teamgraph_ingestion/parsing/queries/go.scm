(package_clause (package_identifier) @package)
(type_spec name: (_) @name) @class
(function_declaration name: (_) @name) @function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name) @function
(method_elem name: (_) @name) @function
(field_declaration !name type: (_) @base)

(call_expression function: (identifier) @call)
(call_expression function: (selector_expression operand: (_) @receiver field: (_) @call))
(composite_literal type: (type_identifier) @call)
(composite_literal type: (qualified_type package: (_) @receiver name: (_) @call))

(import_spec name: (_)? @alias path: (_) @module)

(parameter_declaration name: (identifier) @variable type: (_) @type)
(field_declaration name: (_) @variable type: (_) @type)
(var_spec name: (identifier) @variable type: (_) @type)
(short_var_declaration
  left: (expression_list . (identifier) @variable)
  right: (expression_list . [
    (composite_literal type: (_) @type)
    (unary_expression operand: (composite_literal type: (_) @type))]))
