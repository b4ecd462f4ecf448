"""Operations about the deployment itself, which must answer while any other service is down."""
