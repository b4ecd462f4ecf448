(namespace_declaration name: (_) @package)
(file_scoped_namespace_declaration name: (_) @package)
(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(struct_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(base_list [(identifier) (generic_name) (qualified_name)] @base)
(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(local_function_statement name: (_) @name) @function

(invocation_expression function: [(identifier) (generic_name)] @call)
(invocation_expression function: (member_access_expression expression: _ @receiver name: (_) @call))
(object_creation_expression type: [(identifier) (generic_name) (qualified_name)] @call)

(using_directive !name [(identifier) (qualified_name)] @module)
(using_directive name: (_) @alias (qualified_name qualifier: (_) @module name: (_) @member))

(parameter type: (_) @type name: (_) @variable)
(property_declaration type: (_) @type name: (_) @variable)
(variable_declaration type: (_) @type (variable_declarator name: (_) @variable))
(variable_declarator name: (_) @variable (object_creation_expression type: (_) @type))
