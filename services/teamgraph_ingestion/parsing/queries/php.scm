(namespace_definition name: (_) @package)
(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(trait_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(base_clause (_) @base)
(class_interface_clause (_) @base)
(use_declaration [(name) (qualified_name)] @base)
(function_definition name: (_) @name) @function
(method_declaration name: (_) @name) @function

(function_call_expression function: [(name) (qualified_name)] @call)
(member_call_expression object: (_) @receiver name: (name) @call)
(nullsafe_member_call_expression object: (_) @receiver name: (name) @call)
(scoped_call_expression scope: (_) @receiver name: (name) @call)
(object_creation_expression [(name) (qualified_name)] @call)

(namespace_use_declaration) @use
([(require_expression) (require_once_expression) (include_expression) (include_once_expression)] @include)

(simple_parameter type: (_) @type name: (_) @variable)
(property_promotion_parameter type: (_) @type name: (_) @field)
(property_declaration type: (_) @type (property_element name: (_) @variable))
(assignment_expression left: (_) @variable right: (object_creation_expression [(name) (qualified_name)] @type))
