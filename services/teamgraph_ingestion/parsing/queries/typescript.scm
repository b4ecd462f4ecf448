(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(type_alias_declaration name: (_) @name) @class
(extends_clause value: (_) @base)
(implements_clause (_) @base)
(function_signature name: (_) @name) @function
(method_signature name: (property_identifier) @name) @function
(abstract_method_signature name: (property_identifier) @name) @function
(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)]) @function

(required_parameter pattern: (identifier) @variable type: (type_annotation (_) @type)?)
(required_parameter (accessibility_modifier) pattern: (identifier) @field type: (type_annotation (_) @type))
(public_field_definition name: (_) @variable type: (type_annotation (_) @type))
(public_field_definition name: (_) @variable value: (new_expression constructor: (_) @type))
(variable_declarator name: (identifier) @variable type: (type_annotation (_) @type))
