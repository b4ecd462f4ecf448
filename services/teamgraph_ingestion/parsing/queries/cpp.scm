(class_specifier name: (_) @name body: (_)) @class
(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)

(call_expression function: (template_function name: (_) @call))
(call_expression function: (qualified_identifier) @call)
(new_expression type: (type_identifier) @call)

(parameter_declaration type: (_) @type declarator: [(identifier) @variable (_ (identifier) @variable)])
(declaration type: (_) @type declarator: [(identifier) @variable (init_declarator declarator: (_) @variable)])
(field_declaration type: (_) @type
  declarator: [(field_identifier) @variable (pointer_declarator (field_identifier) @variable)])
